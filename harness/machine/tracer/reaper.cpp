#include "harness/machine/tracer/reaper.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"

namespace samesink {
namespace {

void kill_orphans() {
  for (bool found = true; found;) {
    found = false;
    std::istringstream children(try_read_file(fmt::format("/proc/self/task/{}/children", ::getpid())).value_or(""));
    for (pid_t child = 0; children >> child; found = true) {
      ::kill(child, SIGKILL);
      ::waitpid(child, nullptr, __WALL);
    }
  }
}

int keep(pid_t worker, const sigset_t& signals) {
  constexpr int kOwnFailure = 2;
  while (true) {
    if (const int signal = ::sigwaitinfo(&signals, nullptr); signal > 0 && signal != SIGCHLD) {
      ::kill(worker, signal);
    }
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (ended != worker) {
        continue;
      }
      kill_orphans();
      if (WIFSIGNALED(status)) {
        fmt::print(stderr, "samesink: stopped by signal {}\n", WTERMSIG(status));
      }
      return WIFEXITED(status) ? WEXITSTATUS(status) : kOwnFailure;
    }
  }
}

}  // namespace

int run_with_reaper(const std::function<int()>& work) {
  sigset_t signals;
  sigset_t previous;
  ::sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
    ::sigaddset(&signals, signal);
  }
  ::signal(SIGCHLD, SIG_DFL);
  ::sigprocmask(SIG_BLOCK, &signals, &previous);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t reaper = ::getpid();
  const pid_t worker = ::fork();
  if (worker < 0) {
    throw_errno("cannot start a process");
  }
  if (worker > 0) {
    return keep(worker, signals);
  }
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != reaper) {
    std::_Exit(EXIT_FAILURE);
  }
  catch_interrupts();
  ::sigprocmask(SIG_SETMASK, &previous, nullptr);
  std::exit(work());
}

}  // namespace samesink
