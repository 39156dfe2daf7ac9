#include "harness/machine/tracer/clock.h"

#include <fmt/core.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "adapters/os/files.h"

namespace samesink {
namespace {

// Later deadlines stand for "never".
constexpr time_t kLatestDeadline = time_t{1} << 33;

/// A timer's clock was chosen when it was made, and only /proc remembers which.
bool runs_on_time_of_day(const Syscall& syscall, const Registers& registers, const Tracee& tracee) {
  const bool has_descriptor = syscall.file.fd != kNone;
  const std::string info =
      try_read_file(has_descriptor ? fmt::format("/proc/{}/fdinfo/{}", tracee.thread, registers.integer(0))
                                   : fmt::format("/proc/{}/timers", tracee.thread))
          .value_or("");
  const std::string_view field = has_descriptor ? "clockid: " : "ClockID: ";
  const std::size_t timer = has_descriptor ? 0 : ("\n" + info).find(fmt::format("\nID: {}\n", registers.integer(0)));
  const std::size_t clock = info.find(field, timer);
  return clock != std::string::npos && std::atoi(info.c_str() + clock + field.size()) == CLOCK_REALTIME;
}

}  // namespace

timespec timespec_of(std::int64_t nanoseconds) {
  const std::int64_t fraction = (nanoseconds % kSecond + kSecond) % kSecond;
  return {(nanoseconds - fraction) / kSecond, fraction};
}

std::int64_t PipelineClock::now() const {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch() + ahead).count();
}

long PipelineClock::answer(const Syscall& syscall, const Registers& registers, const Tracee& tracee) const {
  const timespec time = timespec_of(now());
  const std::uint64_t into = registers.argument(syscall.buffer);
  if (syscall.family == Family::kTimeInSeconds) {
    return into == 0 || tracee.put(into, time.tv_sec) ? time.tv_sec : -EFAULT;
  }
  if (syscall.family == Family::kTimeInMicroseconds) {
    const bool has_zone = registers.argument(1) == 0 || tracee.put(registers.argument(1), std::array<int, 2>{});
    return has_zone && (into == 0 || tracee.put(into, timeval{time.tv_sec, time.tv_nsec / 1000})) ? 0 : -EFAULT;
  }
  return tracee.put(into, time) ? 0 : -EFAULT;
}

bool PipelineClock::translate_deadline(const Syscall& syscall, Registers& registers, const Tracee& tracee) const {
  const std::uint64_t given = registers.argument(syscall.buffer);
  const bool is_timer = syscall.family == Family::kTimer;
  if (given == 0 || (is_timer && !runs_on_time_of_day(syscall, registers, tracee))) {
    return false;
  }
  // A timer's deadline follows its interval, and zero stops it.
  auto times =
      is_timer ? tracee.value<std::array<timespec, 2>>(given) : std::array{tracee.value<timespec>(given), timespec{}};
  timespec& deadline = times.at(is_timer ? 1 : 0);
  if (deadline.tv_sec <= 0 || deadline.tv_sec > kLatestDeadline || deadline.tv_nsec < 0 ||
      deadline.tv_nsec >= kSecond) {
    return false;
  }
  deadline = timespec_of(std::max<std::int64_t>(nanoseconds_of(deadline) - ahead.count(), 1));
  // The program's own copy may be constant, or used again.
  const std::uint64_t copy = registers.scratch_for(sizeof times);
  if (!tracee.put(copy, times)) {
    return false;
  }
  registers.set_argument(syscall.buffer, copy);
  return true;
}

}  // namespace samesink
