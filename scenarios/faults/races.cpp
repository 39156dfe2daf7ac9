#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

/// The places for a first switch. Within a database, the locks around a commit stand for the rest.
std::vector<Opening> switch_openings(const Site& site, std::uint64_t& /*epoch*/) {
  return gaps_at(site, site.effect.internal);
}

Order order_switch(const Effect& /*effect*/, When when, int /*code*/) {
  return {Order::Kind::kYield, 0, "paused " + name_of(when)};
}

AtPoint race(bool of_two_batches) {
  return {.reach = AtPoint::Reach::kLooks,
          .races = true,
          .brings_next_delivery = of_two_batches,
          .openings = switch_openings,
          .order = order_switch};
}

}  // namespace

FaultType concurrent_fault() { return {.name = "concurrent", .on_by_default = true, .at_point = race(false)}; }

FaultType overlap_fault() { return {.name = "overlap", .needs_records = true, .at_point = race(true)}; }

}  // namespace samesink
