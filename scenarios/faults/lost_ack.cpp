#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

std::vector<Opening> reply_openings(const Site& site, std::uint64_t& /*epoch*/) {
  return {{.when = When::kAfter, .likely = site.effect.commits}};
}

Order order_lost_reply(const Effect& /*effect*/, When /*when*/, int /*code*/) {
  return {Order::Kind::kFail, 0, "reply lost after"};
}

std::string why_nothing_replies(const PipelineShape& shape) { return shape.has_server ? "" : "no sink is a server"; }

}  // namespace

FaultType lost_ack_fault() {
  return {.name = "lost-ack",
          .on_by_default = true,
          .why_skipped = why_nothing_replies,
          .at_point = AtPoint{.reach = AtPoint::Reach::kRequests,
                              .moments = {{"at", When::kAfter}, {"after", When::kAfter}},
                              .openings = reply_openings,
                              .order = order_lost_reply}};
}

}  // namespace samesink
