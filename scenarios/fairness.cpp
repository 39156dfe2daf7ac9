#include "scenarios/fairness.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace samesink {
namespace {

bool share_a_tie(const Dataset& data, const RecordIds& first, const RecordIds& second) {
  std::unordered_set<std::uint64_t> ties;
  std::ranges::for_each(first, [&](RecordId id) { ties.insert(data.tie_of(id)); });
  ties.erase(0);
  return std::ranges::any_of(second, [&](RecordId id) { return ties.contains(data.tie_of(id)); });
}

/// Whether the versions that some step of a snapshot ends on are those that the clean run's steps do.
bool shows_the_same_versions(const Scenario& scenario, const std::set<std::size_t>& snapshots) {
  const auto versions_shown = [&](const Scenario& one) {
    std::set<RecordId> shown;
    for (const Step& step : one.steps) {
      std::unordered_map<std::uint64_t, RecordId> latest;
      for (const RecordId id : step.records) {
        if (snapshots.contains(one.data->input_of(id)) && one.data->tie_of(id) != 0) {
          latest[one.data->tie_of(id)] = id;
        }
      }
      std::ranges::for_each(latest, [&](const auto& version) { shown.insert(version.second); });
    }
    return shown;
  };
  return snapshots.empty() || versions_shown(scenario) == versions_shown(reference_of(scenario));
}

}  // namespace

std::string unfairness_of(const Scenario& scenario, const Fairness& rules) {
  const Dataset& data = *scenario.data;
  std::vector<bool> delivered(data.size());
  std::unordered_map<std::uint64_t, RecordId> latest_of_tie;
  std::uint32_t latest_batch = 0;
  for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
    const Step& step = scenario.steps[index];
    const bool marked = rules.replays_are_marked && is_replay(scenario, index);
    latest_batch = std::max(latest_batch, step.batch);
    for (const RecordId id : step.records) {
      const Record& record = data.record(id);
      if (const std::uint64_t tie = data.tie_of(id); tie != 0) {
        if (const RecordId latest = std::exchange(latest_of_tie[tie], id); latest > id) {
          return fmt::format("record {} follows record {}, which has the same key and no newer order_by",
                             record.position, data.record(latest).position);
        }
      }
      if (delivered[id] && record.has_twin && !marked) {
        return fmt::format("record {} is delivered twice, but the source has no key and holds it twice",
                           record.position);
      }
      if (rules.max_late && !scenario.recut && latest_batch > record.batch + *rules.max_late) {
        return fmt::format("record {} arrives later than max_late = {} allows", record.position, *rules.max_late);
      }
      delivered[id] = true;
    }
    if ((step.has_injection(Fault::kOverlap) || step.step_faults.contains(Fault::kSlowCommit)) &&
        share_a_tie(data, delivering_step(scenario, index).records, scenario.steps.at(index + 1).records)) {
      return "the overlapping batches hold records with the same key and no newer order_by";
    }
  }
  return shows_the_same_versions(scenario, rules.snapshots)
             ? ""
             : "its snapshots show other versions of a key than the clean run's do";
}

}  // namespace samesink
