#include "adapters/os/cores.h"

#include <gtest/gtest.h>

#include "tests/support/folder.h"

namespace samesink::test {
namespace {

TEST(CpuQuota, IsTheTightestOfAGroupAndThoseAboveItRoundedUp) {
  const Folder root(
      {{"cpu.max", "max 100000\n"}, {"jobs/cpu.max", "150000 100000\n"}, {"jobs/one/cpu.max", "800000 100000\n"}});

  EXPECT_EQ(cpu_quota("0::/jobs/one\n", root.path()), 2);
  EXPECT_EQ(cpu_quota("0::/\n", root.path()), std::nullopt);
}

TEST(CpuQuota, IsFoundAtTheRootOfAContainerWithTheOlderCgroups) {
  const Folder root({{"cpu/cpu.cfs_quota_us", "300000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}});

  EXPECT_EQ(cpu_quota("5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n", root.path()), 3);
  root.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota("4:cpu,cpuacct:/\n", root.path()), std::nullopt);
}

}  // namespace
}  // namespace samesink::test
