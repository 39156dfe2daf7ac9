#include "reports/timeline.h"

#include <algorithm>
#include <utility>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

std::vector<Moment> moments_of(const std::vector<const AttemptRecord*>& lanes) {
  std::vector<std::pair<std::size_t, Moment>> ordered;
  std::size_t latest = 0;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    const AttemptRecord& attempt = *lanes[lane];
    for (const TimelineEvent& event : attempt.events) {
      ordered.emplace_back(event.order, Moment{lane, printable(event.label), printable(event.fault)});
      latest = std::max(latest, event.order);
    }
    const std::size_t end = attempt.events.empty() ? latest : attempt.events.back().order;
    const std::string omitted =
        attempt.events_omitted > 0 ? " (" + plural(attempt.events_omitted, "effect") + " not shown)" : "";
    ordered.emplace_back(end, Moment{.lane = lane, .label = printable(attempt.ending) + omitted, .is_effect = false});
  }
  std::ranges::stable_sort(ordered, {}, &std::pair<std::size_t, Moment>::first);

  std::vector<Moment> moments;
  for (auto& [order, moment] : ordered) {
    const auto is_routine = [](const Moment& some) { return some.is_effect && some.fault.empty(); };
    if (!moments.empty() && is_routine(moment) && is_routine(moments.back()) && moments.back().lane == moment.lane &&
        moments.back().label == moment.label) {
      ++moments.back().repeats;
    } else {
      moments.push_back(std::move(moment));
    }
  }
  return moments;
}

}  // namespace

std::vector<Scene> timeline_of(const Finding& finding) {
  std::vector<Scene> scenes;
  std::size_t latest = 0;
  for (const AttemptRecord& attempt : finding.attempts) {
    const bool overlaps = !attempt.events.empty() && attempt.events.front().order < latest;
    if (scenes.empty() || (scenes.back().lanes.back()->step != attempt.step && !overlaps)) {
      scenes.emplace_back();
    }
    scenes.back().lanes.push_back(&attempt);
    latest = attempt.events.empty() ? latest : std::max(latest, attempt.events.back().order);
  }
  for (Scene& scene : scenes) {
    scene.moments = moments_of(scene.lanes);
  }
  return scenes;
}

}  // namespace samesink
