#include "harness/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "adapters/base/printable.h"
#include "adapters/os/log.h"

namespace samesink {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
constexpr std::chrono::seconds kPlainPeriod{30};
constexpr std::size_t kLongestStage = 32;

}  // namespace

bool is_capable_terminal(int fd) {
  const char* kind = std::getenv("TERM");
  return ::isatty(fd) != 0 && kind != nullptr && std::string_view(kind) != "dumb";
}

ProgressLine::ProgressLine() : overwrites_(is_capable_terminal(STDERR_FILENO) && !log::enabled(log::Level::kInfo)) {}

ProgressLine::~ProgressLine() {
  if (overwrites_) {
    std::fputs(kClearLine, stderr);
  }
}

void ProgressLine::show(const Headway& headway) {
  std::string text = clip(printable(headway.stage), kLongestStage);
  text = headway.total > 0 ? fmt::format("[{}/{}] {}", headway.done, headway.total, text) : text;
  text += headway.left ? fmt::format(", about {}s left", headway.left->count()) : "";
  if (overwrites_) {
    std::fputs((kClearLine + text).c_str(), stderr);
  } else if (const auto now = std::chrono::steady_clock::now(); now - last_line_ >= kPlainPeriod) {
    last_line_ = now;
    std::fputs((text + "\n").c_str(), stderr);
  }
}

}  // namespace samesink
