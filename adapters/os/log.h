#pragma once

#include <fmt/core.h>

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

}  // namespace samesink::log
