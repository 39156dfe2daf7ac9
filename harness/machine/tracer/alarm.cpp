#include "harness/machine/tracer/alarm.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "adapters/os/files.h"

namespace samesink {
namespace {

constexpr int kAlarmSignal = SIGUSR1;

thread_local volatile std::sig_atomic_t has_rung = 0;

/// It is blocked except in the wait, so that no library sees EINTR.
void mask_alarm(int how) {
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, kAlarmSignal);
  ::pthread_sigmask(how, &only, nullptr);
}

}  // namespace

Alarm::Alarm(std::chrono::milliseconds period) : owner_(::pthread_self()) {
  struct sigaction interrupt_only{};
  interrupt_only.sa_handler = [](int) { has_rung = 1; };
  ::sigaction(kAlarmSignal, &interrupt_only, nullptr);
  mask_alarm(SIG_BLOCK);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kAlarmSignal;
  event._sigev_un._tid = ::gettid();
  if (::timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
    throw_errno("cannot make a timer");
  }
  const timespec interval{0, std::chrono::nanoseconds(period).count()};
  const itimerspec schedule{interval, interval};
  ::timer_settime(timer_, 0, &schedule, nullptr);
}

Alarm::~Alarm() { ::timer_delete(timer_); }

void Alarm::ring() const { ::pthread_kill(owner_, kAlarmSignal); }

pid_t Alarm::wait_for_child(int& status) {
  has_rung = 0;
  mask_alarm(SIG_UNBLOCK);
  const pid_t child = ::waitpid(-1, &status, __WALL | __WNOTHREAD | (has_rung != 0 ? WNOHANG : 0));
  mask_alarm(SIG_BLOCK);
  return child < 0 && errno == EINTR ? 0 : child;
}

}  // namespace samesink
