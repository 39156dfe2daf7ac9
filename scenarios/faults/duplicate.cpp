#include <algorithm>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_copies(const Scenario& /*scenario*/, const Irregularities& irregular) { return irregular.copied; }

void copy_one(Planner& planner, RecordId id, std::size_t distance) {
  if (const std::size_t to = planner.step_of(id) + distance; to < planner.steps()) {
    planner.offer([&](Scenario& scenario) { add_copies(scenario, {id}, to, Place::kLast); });
  }
}

void sweep_copies(Planner& planner) {
  const auto without_twins = [&](RecordIds records) {
    std::erase_if(records, [&](RecordId id) { return planner.clean().data->record(id).has_twin; });
    return records;
  };
  planner.offer([&](Scenario& scenario) { add_echoes(scenario, without_twins(distinct_records(scenario))); });
  planner.for_each_swept([&](std::size_t step, const RecordIds& movable) {
    const RecordIds records = without_twins(movable);
    for (const std::size_t distance : {std::size_t{0}, std::size_t{1}, planner.reach()}) {
      const std::size_t to = std::min(step + distance, planner.steps() - 1);
      planner.offer([&](Scenario& scenario) { add_copies(scenario, records, to, Place::kLast); });
    }
  });
}

void draw_copies(Scenario& scenario, std::size_t size, Draw& draw) {
  const std::size_t step = draw.among(delivering_steps(scenario));
  for (const RecordId id : draw_records(scenario, step, size, draw)) {
    RecordIds& target = scenario.steps[draw.among(delivering_steps(scenario, step))].records;
    const auto original = std::ranges::find(target, id);
    const auto earliest = original == target.end() ? target.begin() : original + 1;
    target.insert(earliest + static_cast<std::ptrdiff_t>(draw.below(target.end() - earliest + 1)), id);
  }
}

}  // namespace

FaultType duplicate_fault() {
  return {.name = "duplicate",
          .on_by_default = true,
          .needs_records = true,
          .scheduling =
              Scheduling{.is_in = has_copies, .move_one = copy_one, .sweep = sweep_copies, .disturb = draw_copies}};
}

}  // namespace samesink
