#include <algorithm>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_eviction(const Scenario& scenario, const Irregularities& /*irregular*/) {
  return std::ranges::any_of(scenario.steps, &Step::evict);
}

void list_evictions(Planner& planner) {
  const auto offer_before = [&](std::size_t step, const Planner::Edit& edit) {
    planner.offer([&](Scenario& scenario) {
      edit(scenario);
      scenario.steps[step].evict = true;
    });
  };
  for (std::size_t step = 0; step < planner.steps(); ++step) {
    offer_before(step + 1, [&](Scenario& scenario) { add_rerun(scenario, step); });
    if (step > 0) {
      offer_before(step, [](Scenario&) {});
    }
  }
  for (std::size_t step = 0; step < planner.steps() && planner.clean().data->size() > 0; ++step) {
    for (std::size_t after = step; after < planner.steps(); ++after) {
      offer_before(after + 1, [&](Scenario& scenario) { add_replay(scenario, step, after); });
    }
  }
}

void draw_eviction(Scenario& scenario, std::size_t /*size*/, Draw& draw) {
  scenario.steps[draw.below(scenario.steps.size())].evict = true;
}

std::string why_nothing_expires(const PipelineShape& shape) {
  return shape.has_expiring_keys ? "" : "there is no redis sink";
}

}  // namespace

FaultType evict_fault() {
  return {.name = "evict",
          .why_skipped = why_nothing_expires,
          .scheduling = Scheduling{.is_in = has_eviction, .list = list_evictions, .disturb = draw_eviction}};
}

}  // namespace samesink
