#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

void inject_arrival(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Deliver{target.first.scenario, target.first.step + 1, Deliver::Part::kAccumulating});
}

std::string mark_arrival(const Effect& /*effect*/, When when, int /*code*/) {
  return "next batch arrives " + name_of(when);
}

std::string why_nothing_can_land(const PipelineShape& shape) {
  return shape.input_accumulates ? "" : "needs a source in log, files, table or http mode";
}

}  // namespace

FaultType arrive_fault() {
  return {.name = "arrive",
          .on_by_default = true,
          .needs_records = true,
          .why_skipped = why_nothing_can_land,
          .at_point = AtPoint{.reach = AtPoint::Reach::kLooks,
                              .nature = AtPoint::Nature::kInterleaving,
                              .brings_next_delivery = true,
                              .openings = between_events,
                              .inject = inject_arrival,
                              .mark = mark_arrival}};
}

}  // namespace samesink
