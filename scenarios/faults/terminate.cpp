#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

/// Of a database's own effects, only the commit can change what a signal's handler finds.
std::vector<Opening> signal_openings(const Site& site, std::uint64_t& /*epoch*/) {
  return gaps_at(site, site.effect.is_bookkeeping());
}

Order order_signal(const Effect& /*effect*/, When when, int /*code*/) {
  return {Order::Kind::kTerminate, 0, "SIGTERM " + name_of(when)};
}

}  // namespace

FaultType terminate_fault() {
  return {.name = "terminate", .at_point = AtPoint{.openings = signal_openings, .order = order_signal}};
}

}  // namespace samesink
