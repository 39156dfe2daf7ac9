#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

/// Losing a request that shows nothing to anybody is much like losing the next.
std::vector<Opening> blackout_openings(const Site& site) {
  return site.effect.session_only && !site.is_first ? std::vector<Opening>{} : std::vector<Opening>{{When::kBefore}};
}

void inject_blackout(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Answer{Answer::Kind::kRefuse});
}

std::string mark_blackout(const Effect& effect, When /*when*/, int /*code*/) {
  return effect.sink + " goes down for good before";
}

}  // namespace

FaultType blackout_fault() {
  return {.name = "blackout",
          .on_by_default = true,
          .why_skipped = why_no_request,
          .at_point = AtPoint{.reach = AtPoint::Reach::kRequests,
                              .lasts = true,
                              .moments = only_before(),
                              .openings = blackout_openings,
                              .inject = inject_blackout,
                              .mark = mark_blackout}};
}

}  // namespace samesink
