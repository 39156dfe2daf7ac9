#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool is_members_own(const Effect& effect) {
  return effect.in_group && !effect.is_bookkeeping() && effect.op != Op::kSync;
}

void inject_rebalance(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Disturb::kRebalance);
}

std::string mark_rebalance(const Effect& /*effect*/, When when, int /*code*/) {
  return "loses its place in the group " + name_of(when);
}

std::string why_no_group(const PipelineShape& shape) {
  if (!shape.has_groups) {
    return "there is no kafka sink";
  }
  return shape.joins_group ? "" : "the clean run does nothing as a member of a consumer group";
}

}  // namespace

FaultType rebalance_fault() {
  return {.name = "rebalance",
          .on_by_default = true,
          .why_skipped = why_no_group,
          .at_point = AtPoint{.nature = AtPoint::Nature::kSignal,
                              .can_strike = is_members_own,
                              .openings = between_events,
                              .inject = inject_rebalance,
                              .mark = mark_rebalance}};
}

}  // namespace samesink
