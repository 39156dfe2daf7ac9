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

Striking race(bool of_two_batches) {
  return {.reach = Striking::Reach::kLooks,
          .races = true,
          .brings_next_delivery = of_two_batches,
          .openings = switch_openings,
          .order = order_switch};
}

}  // namespace

FaultType concurrent_fault() { return {.name = "concurrent", .on_by_default = true, .striking = race(false)}; }

FaultType overlap_fault() { return {.name = "overlap", .needs_records = true, .striking = race(true)}; }

}  // namespace samesink
