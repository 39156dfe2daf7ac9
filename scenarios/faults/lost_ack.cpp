#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

std::vector<Opening> reply_openings(const Site& /*site*/) { return {{.when = When::kAfter}}; }

std::string mark_lost_reply(const Effect& /*effect*/, When /*when*/, int /*code*/) { return "reply lost after"; }

}  // namespace

FaultType lost_ack_fault() {
  return {.name = "lost-ack",
          .on_by_default = true,
          .why_skipped = why_no_request,
          .at_point = AtPoint{.reach = AtPoint::Reach::kRequests,
                              .moments = {{"at", When::kAfter}, {"after", When::kAfter}},
                              .openings = reply_openings,
                              .inject = inject_failure,
                              .mark = mark_lost_reply}};
}

}  // namespace samesink
