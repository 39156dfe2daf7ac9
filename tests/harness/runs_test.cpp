#include "harness/machine/runs.h"

#include <gtest/gtest.h>

#include <thread>

namespace samesink::test {
namespace {

TEST(Runs, ARunThatWaitsForTheTracerIsNotAtRestUntilItIsHeld) {
  const Paths paths(Layout{});
  Network network({});
  Tracer tracer(paths, network);
  Runs cast(tracer, {{.process = {.argv = {"/bin/true"}}}}, Sight::kLooks);
  cast.start(0);
  const pid_t thread = tracer.threads_of(0).at(0);
  while (Tracee{thread}.state() != 't') {
    std::this_thread::yield();
  }

  EXPECT_FALSE(cast.is_at_rest(0));
  EXPECT_TRUE(cast.is_at_rest(0, thread));
  cast[0].lock_waiters.push_back(thread);
  EXPECT_TRUE(cast.is_at_rest(0));
}

}  // namespace
}  // namespace samesink::test
