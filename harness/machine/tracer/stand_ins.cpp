#include "harness/machine/tracer/stand_ins.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>

#include "adapters/os/subprocess.h"
#include "harness/machine/tracer/registers.h"

namespace samesink {
namespace {

void end_like(pid_t stand_in, int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  // Signals to its group have been waiting, and the fork may have handled them.
  const std::uint64_t blocked = ~(signal == 0 ? 0 : std::uint64_t{1} << static_cast<unsigned>(signal - 1));
  ::ptrace(PTRACE_SETSIGMASK, stand_in, sizeof blocked, &blocked);
  if (const std::optional<Registers> registers = Registers::of(stand_in)) {
    registers->put_exit(stand_in, shell_exit_code(status));
  }
  ::kill(stand_in, signal);
  ::ptrace(PTRACE_CONT, stand_in, nullptr, 0);
}

}  // namespace

bool StandIns::is_fork(pid_t thread) const {
  return std::ranges::any_of(forks_, [&](const auto& pair) { return pair.second == thread; });
}

void StandIns::note_end(pid_t thread, int status) {
  std::erase_if(forks_, [&](const auto& pair) {
    if (pair.first == thread) {
      ::kill(pair.second, SIGKILL);
    } else if (pair.second == thread) {
      end_like(pair.first, status);
    }
    return pair.first == thread || pair.second == thread;
  });
}

void StandIns::pass_on(pid_t target, int signal) const {
  for (const auto& [stand_in, fork] : forks_) {
    const pid_t group = ::getpgid(stand_in);
    if (target == stand_in) {
      ::kill(fork, signal);
    } else if (group > 0 && (target == -group || target == -fork)) {
      ::kill(target == -fork ? -group : -fork, signal);
    }
  }
}

}  // namespace samesink
