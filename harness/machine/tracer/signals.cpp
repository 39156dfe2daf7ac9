#include "harness/machine/tracer/signals.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "adapters/os/files.h"

namespace samesink {
namespace {

pid_t process_behind(const Tracee& tracee, int pidfd) {
  constexpr std::string_view kField = "Pid:";
  const std::string info = try_read_file(fmt::format("/proc/{}/fdinfo/{}", tracee.thread, pidfd)).value_or("");
  const std::size_t field = info.find(kField);
  return field == std::string::npos ? 0 : std::max(std::atoi(info.c_str() + field + kField.size()), 0);
}

}  // namespace

pid_t target_of_signal(const Syscall& syscall, const Registers& registers, const Tracee& tracee) {
  if (syscall.file.fd != kNone) {
    return process_behind(tracee, registers.integer(0));
  }
  return registers.integer(0) != 0 ? registers.integer(0) : -std::max(::getpgid(tracee.thread), 0);
}

Call decode_signal(const Syscall& syscall, const Registers& registers, const Tracee& tracee,
                   const std::vector<pid_t>& threads) {
  const pid_t target = target_of_signal(syscall, registers, tracee);
  const auto is_target = [&](pid_t thread) { return target < 0 ? ::getpgid(thread) == -target : thread == target; };
  // Signal 0 only asks whether a process is there, and what has ended can come to no harm.
  const bool harmless = registers.integer(syscall.flags) == 0 || target == 0 ||
                        (target != -1 && ::kill(target, 0) != 0 && errno == ESRCH) ||
                        (target > 0 && Tracee{target}.state() == 'Z');
  if (harmless || (target != -1 && std::ranges::any_of(threads, is_target))) {
    return {};
  }
  const std::string name =
      target == -1 ? "every process" : fmt::format("process {}{}", target < 0 ? "group " : "", std::abs(target));
  // A group of the trial's own may have only zombies left, which we no longer know.
  const bool was_ours = target < -1 && std::string_view("ZX").find(Tracee{-target}.state()) != std::string_view::npos;
  return {.kind = Call::Kind::kRefused,
          .error = was_ours ? ESRCH : EPERM,
          .refusal = {Refusal::Kind::kSignal, was_ours ? "" : name}};
}

}  // namespace samesink
