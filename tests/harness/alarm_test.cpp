#include "harness/machine/tracer/alarm.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace samesink::test {
namespace {

TEST(Alarm, InterruptsOnlyTheWaitAndARingBeforeItIsKept) {
  const pid_t child = ::fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    ::sleep(20);
    ::_exit(0);
  }
  int status = 0;
  {
    const Alarm ticking(std::chrono::milliseconds(1));
    EXPECT_EQ(Alarm::wait_for_child(status), 0);
    EXPECT_EQ(::poll(nullptr, 0, 20), 0);
    EXPECT_EQ(Alarm::wait_for_child(status), 0);
  }
  const Alarm silent(std::chrono::milliseconds(0));
  silent.ring();
  EXPECT_EQ(Alarm::wait_for_child(status), 0);
  ::kill(child, SIGKILL);
  EXPECT_EQ(::waitpid(child, &status, 0), child);
}

}  // namespace
}  // namespace samesink::test
