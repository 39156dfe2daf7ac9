#include "harness/engine/jobs.h"

#include <gtest/gtest.h>

namespace samesink {
namespace {

TEST(Headway, TakesAnAccountWithNoTrialYetToBeLikeTheOthers) {
  JobQueue jobs;
  for (std::uint64_t number = 0; number < 11; ++number) {
    jobs.add({.account = "kill", .rank = {number}});
  }
  EXPECT_EQ(jobs.headway().seconds_left, 0);
  std::ignore = jobs.remove(jobs.take(0), 0);
  std::ignore = jobs.remove(jobs.take(0), 3);
  EXPECT_DOUBLE_EQ(jobs.headway().seconds_left, 27);
  jobs.add({.account = "late"});
  EXPECT_DOUBLE_EQ(jobs.headway().seconds_left, 30);
}

}  // namespace
}  // namespace samesink
