#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

std::vector<Opening> reply_openings(const Site& /*site*/) { return {{.when = When::kAfter}}; }

std::string mark_lost_reply(const Effect& /*effect*/, When /*when*/, int /*code*/) { return "reply lost after"; }

std::string why_nothing_replies(const PipelineShape& shape) {
  if (!shape.has_server) {
    return "no sink is a server";
  }
  return shape.sends_requests ? "" : "the clean run sends no request to a sink";
}

}  // namespace

FaultType lost_ack_fault() {
  return {.name = "lost-ack",
          .on_by_default = true,
          .why_skipped = why_nothing_replies,
          .at_point = AtPoint{.reach = AtPoint::Reach::kRequests,
                              .moments = {{"at", When::kAfter}, {"after", When::kAfter}},
                              .openings = reply_openings,
                              .inject = inject_failure,
                              .mark = mark_lost_reply}};
}

}  // namespace samesink
