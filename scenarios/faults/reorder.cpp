#include <algorithm>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_disorder(const Scenario& /*scenario*/, const Irregularities& irregular) { return irregular.disordered; }

/// The record comes last in its batch, or its batch comes last of all.
void move_one_last(Planner& planner, RecordId id, std::size_t distance) {
  if (distance == 0) {
    planner.offer([&](Scenario& scenario) {
      std::erase(scenario.steps[planner.step_of(id)].records, id);
      add_copies(scenario, {id}, planner.step_of(id), Place::kLast);
    });
  } else if (distance == 1) {
    planner.offer([&](Scenario& scenario) {
      const auto own = scenario.steps.begin() + static_cast<std::ptrdiff_t>(planner.step_of(id));
      std::rotate(own, own + 1, scenario.steps.end());
    });
  }
}

void sweep_disorder(Planner& planner) {
  planner.offer([](Scenario& scenario) {
    std::ranges::for_each(scenario.steps, [](Step& step) { std::ranges::reverse(step.records); });
    restore_ties(scenario);
  });
  planner.offer([](Scenario& scenario) { std::ranges::reverse(scenario.steps); });
  for (const std::size_t step : planner.swept_steps()) {
    if (step + 1 < planner.steps()) {
      planner.offer([&](Scenario& scenario) { std::swap(scenario.steps[step], scenario.steps[step + 1]); });
    }
  }
}

void draw_disorder(Scenario& scenario, std::size_t size, Draw& draw) {
  const std::size_t step = draw.among(delivering_steps(scenario));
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

}  // namespace

FaultType reorder_fault() {
  return {.name = "reorder",
          .on_by_default = true,
          .needs_records = true,
          .scheduling = Scheduling{
              .is_in = has_disorder, .move_one = move_one_last, .sweep = sweep_disorder, .disturb = draw_disorder}};
}

}  // namespace samesink
