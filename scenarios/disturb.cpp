#include "scenarios/disturb.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "scenarios/error.h"

namespace samesink {
namespace {

template <typename Item>
auto position(std::vector<Item>& items, std::size_t index) {
  return items.begin() + static_cast<std::ptrdiff_t>(index);
}

/// Steps from `first` on that deliver something.
std::vector<std::size_t> delivering_steps(const Scenario& scenario, std::size_t first = 0) {
  std::vector<std::size_t> steps;
  for (std::size_t index = first; index < scenario.steps.size(); ++index) {
    if (!scenario.steps[index].records.empty()) {
      steps.push_back(index);
    }
  }
  return steps;
}

/// Up to `size` of a step's records, all of one input, in their order.
RecordIds draw_records(const Scenario& scenario, std::size_t step, std::size_t size, Draw& draw) {
  RecordIds pool = scenario.steps[step].records;
  const std::size_t input = scenario.data->input_of(draw.among(pool));
  std::erase_if(pool, [&](RecordId id) { return scenario.data->input_of(id) != input; });
  std::vector<std::size_t> places = draw.some(1 + draw.below(size), pool.size());
  std::ranges::sort(places);
  RecordIds records(places.size());
  std::ranges::transform(places, records.begin(), [&](std::size_t place) { return pool[place]; });
  return records;
}

Place draw_place(Draw& draw) { return draw.below(2) == 0 ? Place::kFirst : Place::kLast; }

void draw_copies(Scenario& scenario, std::size_t step, std::size_t size, Draw& draw) {
  for (const RecordId id : draw_records(scenario, step, size, draw)) {
    RecordIds& target = scenario.steps[draw.among(delivering_steps(scenario, step))].records;
    const auto original = std::ranges::find(target, id);
    const std::size_t earliest = original == target.end() ? 0 : original - target.begin() + 1;
    target.insert(position(target, earliest + draw.below(target.size() - earliest + 1)), id);
  }
}

void draw_disorder(Scenario& scenario, std::size_t step, std::size_t size, Draw& draw) {
  if (const std::size_t other = draw.among(delivering_steps(scenario)); other != step && draw.below(2) == 0) {
    std::swap(scenario.steps[step], scenario.steps[other]);
    return;
  }
  RecordIds& records = scenario.steps[step].records;
  for (std::size_t swaps = 1 + draw.below(size); swaps > 0; --swaps) {
    const std::size_t first = draw.below(records.size());
    std::swap(records[first], records[draw.below(records.size())]);
  }
  restore_ties(scenario);
}

void draw_cuts(Scenario& scenario, std::size_t size, Draw& draw) {
  const std::size_t input = draw.below(scenario.data->inputs().size());
  std::vector<std::size_t> cuts(1 + draw.below(size));
  std::ranges::generate(cuts, [&] { return draw.below(scenario.data->inputs()[input].records.size() + 1); });
  std::ranges::sort(cuts);
  scenario = recut(clean_scenario(scenario.data), input, cuts);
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

void disturb(Scenario& scenario, Fault fault, std::size_t size, Draw& draw) {
  if (fault == Fault::kRerun) {
    add_rerun(scenario, draw.below(scenario.steps.size()));
    return;
  }
  const std::size_t step = draw.among(delivering_steps(scenario));
  std::vector<std::size_t> later = delivering_steps(scenario, step + 1);
  switch (fault) {
    case Fault::kReplay:
      add_replay(scenario, step, later.empty() ? step : draw.among(later));
      break;
    case Fault::kDuplicate:
      draw_copies(scenario, step, size, draw);
      break;
    case Fault::kReorder:
      draw_disorder(scenario, step, size, draw);
      break;
    case Fault::kLate: {
      later.push_back(scenario.steps.size());
      const RecordIds records = draw_records(scenario, step, size, draw);
      const std::size_t target = draw.among(later);
      delay(scenario, records, target, draw_place(draw));
      break;
    }
    default:
      require(fault == Fault::kRebatch, "only faults of delivery disturb a scenario");
      draw_cuts(scenario, size, draw);
  }
}

}  // namespace samesink
