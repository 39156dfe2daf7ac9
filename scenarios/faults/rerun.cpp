#include <algorithm>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_rerun(const Scenario& scenario, const Irregularities& /*irregular*/) {
  return std::ranges::any_of(scenario.steps, &Step::rerun);
}

void list_reruns(Planner& planner) {
  for (std::size_t step = 0; step < planner.steps(); ++step) {
    planner.offer([&](Scenario& scenario) { add_rerun(scenario, step); });
  }
}

void draw_rerun(Scenario& scenario, std::size_t /*size*/, Draw& draw) {
  add_rerun(scenario, draw.below(scenario.steps.size()));
}

}  // namespace

FaultType rerun_fault() {
  return {.name = "rerun",
          .on_by_default = true,
          .scheduling = Scheduling{.is_in = has_rerun, .list = list_reruns, .disturb = draw_rerun}};
}

}  // namespace samesink
