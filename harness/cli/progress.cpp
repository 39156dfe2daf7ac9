#include "harness/cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "adapters/base/printable.h"
#include "adapters/os/log.h"

namespace samesink {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
constexpr std::chrono::seconds kPlainPeriod{30};
constexpr std::size_t kLongestStage = 32;

constexpr double kLongCheck = 300;  // Seconds.
constexpr long kMostShards = 16;

std::string roughly(double seconds) {
  const long whole = std::lround(std::ceil(seconds));
  const long minutes = std::lround(seconds / 60);
  if (whole < 100) {
    return fmt::format("{}s", whole);
  }
  return minutes < 100 ? fmt::format("{}m", minutes) : fmt::format("{}h {:02}m", minutes / 60, minutes % 60);
}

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

ProgressLine::ProgressLine(Command command)
    : command_(std::move(command)),
      overwrites_(is_capable_terminal(STDERR_FILENO) && !log::enabled(log::Level::kInfo)) {}

ProgressLine::~ProgressLine() {
  if (overwrites_) {
    std::fputs(kClearLine, stderr);
  }
}

void ProgressLine::announce(const Finding& finding) const {
  std::fputs(((overwrites_ ? kClearLine : "") + render_news(finding, style_for(STDERR_FILENO))).c_str(), stderr);
}

void ProgressLine::advise(double seconds) const {
  std::string ways;
  if (!command_.is_quick) {
    ways += fmt::format("  {} --quick    # only the core of each fault\n", command_.text);
  }
  if (!command_.is_shard) {
    const long shards = std::min(std::lround(std::ceil(seconds / kLongCheck)), kMostShards);
    ways += fmt::format("  {0} --shard 1/{1} --json 1.json    # and so on, on {1} machines; then `samesink merge`\n",
                        command_.text, shards);
  }
  fmt::print(stderr, "{}This check will take about {}, or more.{}\n{}", overwrites_ ? kClearLine : "", roughly(seconds),
             ways.empty() ? "" : " To shorten it:", ways);
}

void ProgressLine::show(const Headway& headway) {
  std::string text = clip(printable(headway.stage), kLongestStage);
  text = headway.total > 0 ? fmt::format("[{}/{}] {}", headway.done, headway.total, text) : text;
  text += headway.seconds_left > 0 ? fmt::format(", about {} left", roughly(headway.seconds_left)) : "";
  if (headway.seconds_left > kLongCheck && !std::exchange(has_advised_, true)) {
    advise(headway.seconds_left);
  }
  if (overwrites_) {
    std::fputs((kClearLine + text).c_str(), stderr);
  } else if (const auto now = std::chrono::steady_clock::now(); now - last_line_ >= kPlainPeriod) {
    last_line_ = now;
    std::fputs((text + "\n").c_str(), stderr);
  }
}

}  // namespace samesink
