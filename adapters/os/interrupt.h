#pragma once

#include <chrono>
#include <exception>

namespace samesink {

/// Unwinds whatever is under way after SIGINT, SIGTERM or SIGHUP. Never a verdict.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP are only noted, and SIGPIPE is survived.
void catch_interrupts();

/// The signal that was noted, or 0.
[[nodiscard]] int interrupting_signal() noexcept;

/// Every loop that waits calls this.
void throw_if_interrupted();

/// Sleeps, or throws Interrupted promptly.
void pause_for(std::chrono::nanoseconds duration);

}  // namespace samesink
