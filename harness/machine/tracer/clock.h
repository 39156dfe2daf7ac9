#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

#include "harness/machine/tracer/registers.h"
#include "harness/machine/tracer/syscalls.h"
#include "harness/machine/tracer/tracee.h"

namespace samesink {

inline constexpr std::int64_t kSecond = 1'000'000'000;

[[nodiscard]] constexpr std::int64_t nanoseconds_of(const timespec& time) {
  return time.tv_sec * kSecond + time.tv_nsec;
}
[[nodiscard]] timespec timespec_of(std::int64_t nanoseconds);

/// The time of day as one worker's runs find it. It goes at the real rate, and is set only while no run is alive.
///
/// A program loses its vDSO when it starts, so whatever its runtime it must ask the kernel, and we answer instead.
/// Monotonic clocks are left alone: they mean nothing from one run to the next.
class PipelineClock {
 public:
  std::chrono::nanoseconds ahead{};  ///< Of the real one; it may be behind.

  /// In nanoseconds since 1970.
  [[nodiscard]] std::int64_t now() const;

  /// Answers a call that asks the time, and returns its result.
  [[nodiscard]] long answer(const Syscall& syscall, const Registers& registers, const Tracee& tracee) const;

  /// Turns a call's deadline by this clock into one by the real clock. Returns whether it changed the registers.
  [[nodiscard]] bool translate_deadline(const Syscall& syscall, Registers& registers, const Tracee& tracee) const;
};

/// The real time of day, in nanoseconds since 1970.
[[nodiscard]] inline std::int64_t real_time() { return PipelineClock{}.now(); }

}  // namespace samesink
