#include <algorithm>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_delay(const Scenario& /*scenario*/, const Irregularities& irregular) { return irregular.late; }

void delay_one(Planner& planner, RecordId id, std::size_t distance) {
  if (const std::size_t to = planner.step_of(id) + distance + 1; to <= planner.steps()) {
    planner.offer([&](Scenario& scenario) { delay(scenario, {id}, to, Place::kLast); });
  }
}

void sweep_delays(Planner& planner) {
  planner.for_each_swept([&](std::size_t step, RecordIds records) {
    // Once with all of them, and once leaving the newest to move a watermark.
    for (int round = 0; round < 2 && !records.empty(); ++round, records.pop_back()) {
      for (const std::size_t to : {step + 1, std::min(step + planner.reach(), planner.steps())}) {
        if (to > step) {
          planner.offer([&](Scenario& scenario) { delay(scenario, records, to, Place::kLast); });
        }
      }
    }
  });
}

void draw_delay(Scenario& scenario, std::size_t size, Draw& draw) {
  const std::size_t step = draw.among(delivering_steps(scenario));
  std::vector<std::size_t> later = delivering_steps(scenario, step + 1);
  later.push_back(scenario.steps.size());
  const RecordIds records = draw_records(scenario, step, size, draw);
  const std::size_t target = draw.among(later);
  delay(scenario, records, target, draw.below(2) == 0 ? Place::kFirst : Place::kLast);
}

}  // namespace

FaultType late_fault() {
  return {.name = "late",
          .on_by_default = true,
          .needs_records = true,
          .scheduling =
              Scheduling{.is_in = has_delay, .move_one = delay_one, .sweep = sweep_delays, .disturb = draw_delay}};
}

}  // namespace samesink
