#include "harness/machine/runs.h"

#include <gtest/gtest.h>

#include <thread>

namespace samesink::test {
namespace {

TEST(Runs, ARunThatWaitsForTheTracerIsNotAtRestUntilItIsHeld) {
  Surroundings around{Paths(Layout{}), Network({})};
  Tracer tracer(around);
  Runs runs(tracer);
  runs[0].launch = {.process = {.argv = {"/bin/true"}}};
  runs.give_turn(0);
  const pid_t thread = tracer.threads_of(0).at(0);
  while (Tracee{thread}.state() != 't') {
    std::this_thread::yield();
  }

  EXPECT_FALSE(runs.is_at_rest(0));
  EXPECT_TRUE(runs.is_at_rest(0, thread));
  runs[0].lock_waiters.push_back(thread);
  EXPECT_TRUE(runs.is_at_rest(0));
}

}  // namespace
}  // namespace samesink::test
