#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool has_replay(const Scenario& /*scenario*/, const Irregularities& irregular) { return irregular.replayed; }

void list_replays(Planner& planner) {
  bool any = false;
  for (std::size_t step = 0; step < planner.steps(); ++step) {
    for (std::size_t after = step + 1; after < planner.steps(); ++after) {
      any = planner.offer([&](Scenario& scenario) { add_replay(scenario, step, after); }) || any;
    }
  }
  // A batch comes again right after itself only where no later one can come between.
  for (std::size_t step = 0; step < planner.steps() && !any; ++step) {
    planner.offer([&](Scenario& scenario) { add_replay(scenario, step, step); });
  }
}

void draw_replay(Scenario& scenario, std::size_t /*size*/, Draw& draw) {
  const std::size_t step = draw.among(delivering_steps(scenario));
  const std::vector<std::size_t> later = delivering_steps(scenario, step + 1);
  add_replay(scenario, step, later.empty() ? step : draw.among(later));
}

}  // namespace

FaultType replay_fault() {
  return {.name = "replay",
          .on_by_default = true,
          .needs_records = true,
          .scheduling = Scheduling{.is_in = has_replay, .list = list_replays, .disturb = draw_replay}};
}

}  // namespace samesink
