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

TEST(JobQueue, HandsOutATiersJobsAtASinkFirst) {
  JobQueue jobs;
  jobs.add({.account = "kill", .rank = {1}});
  jobs.add({.account = "kill", .rank = {2}, .tier = Tier::kPoint, .is_at_sink = true});
  jobs.add({.account = "kill", .rank = {3}, .is_at_sink = true});
  for (const std::uint64_t expected : {3, 1, 2}) {
    EXPECT_EQ(jobs.take(0)->rank, Rank{expected});
  }
}

}  // namespace
}  // namespace samesink
