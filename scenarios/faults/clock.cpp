#include <algorithm>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_next_day(const Scenario& scenario, const Irregularities& /*irregular*/) {
  return std::ranges::any_of(scenario.steps, &Step::clock);
}

/// The search adds the retries after a kill.
void list_next_day_reruns(Planner& planner) {
  for (std::size_t step = 0; step < planner.steps(); ++step) {
    planner.offer([&](Scenario& scenario) {
      add_rerun(scenario, step);
      scenario.steps[step + 1].clock = true;
    });
  }
}

void draw_next_day(Scenario& scenario, std::size_t /*size*/, Draw& draw) {
  scenario.steps[draw.below(scenario.steps.size())].clock = true;
}

}  // namespace

FaultType clock_fault() {
  return {.name = "clock",
          .why_skipped = [](const PipelineShape& shape) { return shape.why_clock_cannot_shift(); },
          .scheduling = Scheduling{.is_in = has_next_day, .list = list_next_day_reruns, .disturb = draw_next_day}};
}

}  // namespace samesink
