#include "harness/cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "adapters/base/printable.h"
#include "adapters/os/log.h"

namespace samesink {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
constexpr std::chrono::seconds kPlainPeriod{30};
constexpr std::size_t kLongestStage = 32;

/// Whether it takes escape sequences.
bool is_capable_terminal(int fd) {
  const char* kind = std::getenv("TERM");
  return ::isatty(fd) != 0 && kind != nullptr && std::string_view(kind) != "dumb";
}

}  // namespace

TerminalStyle style_for(int fd) {
  constexpr std::size_t kNarrowest = 60;
  const char* no_colour = std::getenv("NO_COLOR");
  TerminalStyle style{.colour = is_capable_terminal(fd) && (no_colour == nullptr || *no_colour == '\0')};
  if (winsize size{}; ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = std::max<std::size_t>(size.ws_col, kNarrowest);
  }
  return style;
}

ProgressLine::ProgressLine() : overwrites_(is_capable_terminal(STDERR_FILENO) && !log::enabled(log::Level::kInfo)) {}

ProgressLine::~ProgressLine() {
  if (overwrites_) {
    std::fputs(kClearLine, stderr);
  }
}

void ProgressLine::announce(const Finding& finding) const {
  std::fputs(((overwrites_ ? kClearLine : "") + render_news(finding, style_for(STDERR_FILENO))).c_str(), stderr);
}

void ProgressLine::show(const Headway& headway) {
  std::string text = clip(printable(headway.stage), kLongestStage);
  text = headway.total > 0 ? fmt::format("[{}/{}] {}", headway.done, headway.total, text) : text;
  text += headway.seconds_left > 0 ? fmt::format(", about {:.0f}s left", std::ceil(headway.seconds_left)) : "";
  if (overwrites_) {
    std::fputs((kClearLine + text).c_str(), stderr);
  } else if (const auto now = std::chrono::steady_clock::now(); now - last_line_ >= kPlainPeriod) {
    last_line_ = now;
    std::fputs((text + "\n").c_str(), stderr);
  }
}

}  // namespace samesink
