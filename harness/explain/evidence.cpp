#include "harness/explain/evidence.h"

#include <algorithm>

#include "adapters/base/text.h"

namespace samesink {

Fields fields_of(const Spec& spec, const Dataset& data, RecordId id) {
  const std::size_t input = data.input_of(id);
  return fields_of(spec.sources[input], data.inputs()[input], {data.record(id)}).front();
}

const Attempt* clean_counterpart(const Evidence& evidence, const Attempt& attempt) {
  const Step& step = evidence.scenario.steps[attempt.move.step];
  const Scenario reference = reference_of(evidence.scenario);
  const auto clean = std::ranges::find_if(evidence.clean_attempts, [&](const Attempt& candidate) {
    const Step& own = reference.steps[candidate.move.step];
    return own.batch == step.batch && own.records == step.records;
  });
  return clean == evidence.clean_attempts.end() ? nullptr : &*clean;
}

std::vector<Effect> effects_prevented(const Evidence& evidence, const Attempt& struck) {
  const Step& step = evidence.scenario.steps[struck.move.step];
  const Attempt* clean = clean_counterpart(evidence, struck);
  std::vector<Effect> prevented;
  if (clean == nullptr || struck.is_retry) {
    return prevented;
  }
  const Point& point = step.injections[struck.move.injection].points.front();
  std::size_t matched = 0;
  std::string struck_path;
  for (const Event& event : clean->events) {
    if (event.effect.is_look() || event.fate != Event::Fate::kDone) {
      continue;
    }
    const bool is_past = matched == point.nth;
    matched += !is_past && glob_matches(point.glob, event.effect.label) ? 1 : 0;
    const bool matters = !event.effect.is_bookkeeping() && event.effect.op != Op::kSync;
    if ((is_past || (matched == point.nth && point.when == When::kBefore)) && matters) {
      prevented.push_back(event.effect);
    }
    struck_path = !is_past && matched == point.nth ? event.effect.path : struck_path;
  }
  // The clean run may have drawn another random name for the file that was struck.
  const auto hit = std::ranges::find_if(struck.events, &Event::is_marked);
  for (Effect& effect : prevented) {
    if (hit != struck.events.end() && effect.changes_file() && !effect.commits && effect.path == struck_path) {
      effect.path = hit->effect.path;
      effect.label = label_of(effect);
    }
  }
  return prevented;
}

}  // namespace samesink
