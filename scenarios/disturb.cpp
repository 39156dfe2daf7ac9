#include "scenarios/disturb.h"

#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

namespace samesink {
namespace {

template <typename Item>
auto position(std::vector<Item>& items, std::size_t index) {
  return items.begin() + static_cast<std::ptrdiff_t>(index);
}

rc::Gen<RecordIds> subsequence_of(const RecordIds& pool, std::size_t count) {
  return rc::gen::map(distinct_below(count, pool.size()), [pool](std::vector<std::size_t> places) {
    std::ranges::sort(places);
    RecordIds records(places.size());
    std::ranges::transform(places, records.begin(), [&](std::size_t place) { return pool[place]; });
    return records;
  });
}

}  // namespace

void add_rerun(Scenario& scenario, std::size_t after_step) {
  const Step rerun{.batch = scenario.steps.at(after_step).batch, .rerun = true};
  scenario.steps.insert(position(scenario.steps, after_step + 1), rerun);
}

void add_replay(Scenario& scenario, std::size_t of_step, std::size_t after_step) {
  const Step replay{.batch = scenario.steps.at(of_step).batch, .records = scenario.steps[of_step].records};
  while (after_step + 1 < scenario.steps.size() && scenario.steps[after_step + 1].rerun) {
    ++after_step;
  }
  scenario.steps.insert(position(scenario.steps, after_step + 1), replay);
}

void add_copies(Scenario& scenario, const RecordIds& records, std::size_t to_step, Place place) {
  RecordIds& target = scenario.steps.at(to_step).records;
  target.insert(place == Place::kFirst ? target.begin() : target.end(), records.begin(), records.end());
}

void add_echoes(Scenario& scenario, const RecordIds& records) {
  const std::unordered_set<RecordId> echoed(records.begin(), records.end());
  for (Step& step : scenario.steps) {
    for (const RecordId id : std::exchange(step.records, {})) {
      step.records.insert(step.records.end(), echoed.contains(id) ? 2 : 1, id);
    }
  }
}

void delay(Scenario& scenario, const RecordIds& records, std::size_t to_step, Place place) {
  std::vector<Step>& steps = scenario.steps;
  if (to_step == steps.size()) {
    const std::uint32_t last = std::ranges::max(steps, {}, &Step::batch).batch;
    steps.push_back({.batch = std::max(last, scenario.data->batches()) + 1});
  }
  add_copies(scenario, records, to_step, place);
  const std::unordered_set<RecordId> delayed(records.begin(), records.end());
  for (std::size_t index = to_step; index-- > 0;) {
    const auto taken = std::erase_if(steps[index].records, [&](RecordId id) { return delayed.contains(id); });
    if (taken > 0 && steps[index].records.empty()) {
      const auto end = std::ranges::find(position(steps, index + 1), steps.end(), false, &Step::rerun);
      steps.erase(position(steps, index), end);
    }
  }
}

void restore_ties(Scenario& scenario) {
  for (Step& step : scenario.steps) {
    std::map<std::uint64_t, RecordIds> ties;
    for (const RecordId id : step.records) {
      if (const std::uint64_t tie = scenario.data->tie_of(id); tie != 0) {
        ties[tie].push_back(id);
      }
    }
    for (auto& [tie, ids] : ties) {
      std::ranges::sort(ids, std::greater());
    }
    for (RecordId& id : step.records) {
      if (const auto tie = ties.find(scenario.data->tie_of(id)); tie != ties.end()) {
        id = tie->second.back();
        tie->second.pop_back();
      }
    }
  }
}

Scenario recut(const Scenario& clean, std::size_t input, const std::vector<std::size_t>& cuts) {
  const Dataset& data = *clean.data;
  Scenario scenario{.data = clean.data, .steps = std::vector<Step>(cuts.size() + 1), .recut = true};
  std::size_t before = 0;
  for (const RecordId id : distinct_records(clean)) {
    const std::size_t step = data.input_of(id) == input ? std::ranges::upper_bound(cuts, before++) - cuts.begin()
                                                        : data.record(id).batch - 1;
    scenario.steps.resize(std::max(scenario.steps.size(), step + 1));
    scenario.steps[step].records.push_back(id);
  }
  for (std::uint32_t index = 0; index < scenario.steps.size(); ++index) {
    scenario.steps[index].batch = index + 1;
  }
  return scenario;
}

std::vector<std::size_t> delivering_steps(const Scenario& scenario, std::size_t first) {
  std::vector<std::size_t> steps;
  for (std::size_t index = first; index < scenario.steps.size(); ++index) {
    if (!scenario.steps[index].records.empty()) {
      steps.push_back(index);
    }
  }
  return steps;
}

RecordIds draw_records(const Scenario& scenario, std::size_t step, std::size_t size, Draw& draw) {
  const Dataset& data = *scenario.data;
  const RecordIds& records = scenario.steps[step].records;
  // By way of a record, so that an input is chosen as often as it has records there.
  const auto inputs = rc::gen::map(rc::gen::elementOf(records), [&](RecordId id) { return data.input_of(id); });
  return draw.from(rc::gen::mapcat(rc::gen::pair(inputs, any_between(1, size)), [&](const auto& input_and_count) {
    RecordIds pool = records;
    std::erase_if(pool, [&](RecordId id) { return data.input_of(id) != input_and_count.first; });
    return subsequence_of(pool, input_and_count.second);
  }));
}

}  // namespace samesink
