#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

void inject_signal(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Signal::kTerminate);
}

std::string mark_signal(const Effect& /*effect*/, When when, int /*code*/) { return "SIGTERM " + name_of(when); }

}  // namespace

FaultType terminate_fault() {
  return {.name = "terminate",
          .at_point = AtPoint{.nature = AtPoint::Nature::kSignal,
                              .openings = between_events,
                              .inject = inject_signal,
                              .mark = mark_signal}};
}

}  // namespace samesink
