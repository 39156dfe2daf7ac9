#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

void inject_pause(const Target& target, std::vector<Action>& actions) {
  Start second = target.first;
  second.run = 1;
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Elapse{std::chrono::hours(1), false});
  actions.emplace_back(Disturb::kRebalance);
  actions.emplace_back(second);
  actions.emplace_back(Advance{.run = 1});
}

std::string mark_pause(const Effect& /*effect*/, When when, int /*code*/) {
  return "stands for an hour " + name_of(when);
}

std::string why_nothing_runs_out(const PipelineShape& shape) {
  return shape.unmoved_clock.empty() ? "" : shape.unmoved_clock + " cannot be moved";
}

}  // namespace

FaultType pause_fault() {
  return {.name = "pause",
          .why_skipped = why_nothing_runs_out,
          .at_point = AtPoint{.reach = AtPoint::Reach::kLooks,
                              .nature = AtPoint::Nature::kInterleaving,
                              .races = true,
                              .switches_back = false,
                              .openings = between_events,
                              .inject = inject_pause,
                              .mark = mark_pause}};
}

}  // namespace samesink
