#include "adapters/os/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>

#include "adapters/base/printable.h"

namespace samesink::log {
namespace {

std::atomic<Level> threshold = Level::kQuiet;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("samesink", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%H:%M:%S.%e %t %v");
    made.set_level(spdlog::level::debug);
    return made;
  }();
  return instance;
}

}  // namespace

void set_level(Level level) { threshold = level; }

bool enabled(Level level) { return level <= threshold.load(); }

void write(Level level, const std::string& message) {
  // Labels carry users' text, which must not steer the terminal.
  const std::string line = printable(message);
  logger().log(level == Level::kDebug ? spdlog::level::debug : spdlog::level::info, spdlog::string_view_t(line));
}

}  // namespace samesink::log
