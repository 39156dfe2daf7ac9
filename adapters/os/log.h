#pragma once

#include <fmt/core.h>

#include <chrono>
#include <string>
#include <utility>

/// Diagnostics on standard error. They never hold a password.
namespace samesink::log {

enum class Level { kQuiet, kInfo, kDebug };

void set_level(Level level);
[[nodiscard]] bool enabled(Level level);
void write(Level level, const std::string& message);

/// Shown with -v: stages, trials, servers.
template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::kInfo)) {
    write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
  }
}

/// Shown with -vv: attempts and effects.
template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::kDebug)) {
    write(Level::kDebug, fmt::format(format, std::forward<Args>(args)...));
  }
}

/// Does `work`, and says with -v how long it took: "WHAT in 12.3 ms".
void timed(const std::string& what, const auto& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  info("{} in {:.1f} ms", what,
       std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count());
}

}  // namespace samesink::log
