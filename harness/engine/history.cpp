#include "harness/engine/history.h"

#include <fmt/core.h>

#include <algorithm>

namespace samesink {

void WarmStarts::add(const WarmStarts& more) {
  possible = possible || more.possible;
  made += more.made;
  obstacle = obstacle.empty() ? more.obstacle : obstacle;
  breach = breach.empty() ? more.breach : breach;
}

void Seen::add(Seen later) {
  std::ranges::move(later.events, std::back_inserter(events));
  std::ranges::move(later.delivered, std::back_inserter(delivered));
  std::ranges::move(later.offered, std::back_inserter(offered));
  for (std::size_t run = 0; run < endings.size(); ++run) {
    if (later.endings.at(run).kind != Ending::Kind::kNotStarted) {
      endings.at(run) = std::move(later.endings.at(run));
    }
  }
  refusals.merge(later.refusals);
  copied.merge(later.copied);
  uncaptured.merge(later.uncaptured);
  exclusive.merge(later.exclusive);
  threads_in_company.merge(later.threads_in_company);
  std::ranges::move(later.glimpses, std::back_inserter(glimpses));
  warm.add(later.warm);
}

bool succeeded(const Ending& ending, const PipelineSpec& pipeline) {
  if (!ending.trouble.empty()) {
    return false;
  }
  return ending.kind == Ending::Kind::kIdle || ending.kind == Ending::Kind::kQuiet ||
         (ending.kind == Ending::Kind::kExited && std::ranges::count(pipeline.ok_exit_codes, ending.exit_code) > 0);
}

std::string describe_ending(const Ending& ending, const PipelineSpec& pipeline) {
  if (!ending.trouble.empty()) {
    return ending.trouble;
  }
  switch (ending.kind) {
    case Ending::Kind::kQuiet:
      return "goes quiet";
    case Ending::Kind::kExited:
      return fmt::format("exit {}", ending.exit_code);
    case Ending::Kind::kIdle:
      return "stopped once idle";
    case Ending::Kind::kKilled:
      return "killed";
    case Ending::Kind::kTerminated:
      return "terminated";
    case Ending::Kind::kTimedOut:
      return fmt::format("timed out after {}s", std::chrono::duration<double>(pipeline.timeout).count());
    default:
      return "not started";
  }
}

}  // namespace samesink
