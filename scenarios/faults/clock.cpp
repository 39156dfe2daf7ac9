#include <algorithm>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_next_day(const Scenario& scenario, const Irregularities& /*irregular*/) {
  return std::ranges::any_of(scenario.steps, &Step::clock);
}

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
          .scheduling = Scheduling{.is_in = has_next_day, .list = list_next_day_reruns, .disturb = draw_next_day},
          .builds_on = BuildsOn{.fault = Fault::kKill, .prepare = [](Step& step) { step.clock = true; }}};
}

}  // namespace samesink
