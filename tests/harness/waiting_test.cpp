#include "harness/machine/waiting.h"

#include <gtest/gtest.h>

namespace samesink::test {
namespace {

using namespace std::chrono_literals;

Effect look_at(const std::string& path) { return {.op = Op::kStat, .label = "stat " + path}; }

bool sleeps_to_wait(Waiting& waiting, bool at_rest = true) {
  return waiting.note_sleep([=] { return at_rest; });
}

TEST(Waiting, ASleepAfterARefusedLockIsAWaitAtOnce) {
  Waiting waiting;
  EXPECT_FALSE(sleeps_to_wait(waiting));
  waiting.note_contention();
  EXPECT_TRUE(sleeps_to_wait(waiting));
}

TEST(Waiting, ASleepAfterOnlyRepeatedLooksIsAWaitUnlessAnotherThreadWorks) {
  Waiting waiting;
  waiting.note(look_at("lock"));
  EXPECT_FALSE(sleeps_to_wait(waiting));
  waiting.note(look_at("lock"));
  EXPECT_FALSE(sleeps_to_wait(waiting, false));
  waiting.note(look_at("lock"));
  EXPECT_TRUE(sleeps_to_wait(waiting));
  waiting.note(look_at("other"));
  EXPECT_FALSE(sleeps_to_wait(waiting));
}

TEST(Waiting, ARunThatSpinsIsBlockedUntilItDoesSomethingNew) {
  Waiting waiting;
  for (int spins = 0; spins < 3000; ++spins) {
    waiting.note(look_at("lock"));
  }
  EXPECT_TRUE(waiting.seems_blocked());
  EXPECT_TRUE(waiting.note({.op = Op::kWrite, .label = "write out"}));
  EXPECT_FALSE(waiting.seems_blocked());
}

TEST(Waiting, ARunThatIsRefusedAgainAndAgainIsBlockedWithNoRest) {
  Waiting waiting;
  waiting.note_contention();
  EXPECT_FALSE(waiting.seems_blocked());
  for (int tries = 0; tries < 30; ++tries) {
    waiting.note_contention();
  }
  EXPECT_TRUE(waiting.seems_blocked());
  waiting.resume();
  EXPECT_FALSE(waiting.seems_blocked());
}

TEST(Waiting, RestMeansBlockedSoonAfterARefusalAndOtherwiseOnlyWhenItLasts) {
  Waiting waiting;
  waiting.note_pause(1s, true);
  EXPECT_FALSE(waiting.seems_blocked());
  waiting.note_pause(1s, true);
  EXPECT_TRUE(waiting.seems_blocked());

  waiting.resume();
  waiting.note_contention();
  EXPECT_FALSE(waiting.seems_blocked());
  waiting.note_pause(10ms, true);
  EXPECT_TRUE(waiting.seems_blocked());
}

TEST(Waiting, ARunThatCannotWakeByItselfIsBlockedAsSoon) {
  Waiting waiting;
  waiting.note_pause(10ms, true, true);
  EXPECT_TRUE(waiting.seems_blocked());
}

TEST(Waiting, ComputingOrAChosenSleepIsNeverBlocked) {
  Waiting waiting;
  waiting.note_pause(1min, false);
  EXPECT_FALSE(waiting.seems_blocked());
  EXPECT_FALSE(sleeps_to_wait(waiting));
  waiting.note_pause(1min, true);
  EXPECT_FALSE(waiting.seems_blocked());
}

}  // namespace
}  // namespace samesink::test
