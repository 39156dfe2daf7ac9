#include <utility>

#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

/// A delivery commutes with whatever does not look at it, so it need only land once between two things that do.
std::vector<Opening> arrival_openings(const Site& site, std::uint64_t& epoch) {
  const std::uint64_t before = std::exchange(epoch, epoch + (site.sees_delivery ? 1 : 0));
  std::vector<Opening> openings = gaps_at(site, site.effect.internal);
  for (Opening& opening : openings) {
    opening.sameness = Hasher().add(opening.when == When::kBefore ? before : epoch).digest();
  }
  return openings;
}

Order order_arrival(const Effect& /*effect*/, When when, int /*code*/) {
  return {.mark = "next batch arrives " + name_of(when)};
}

std::string why_nothing_can_land(const PipelineShape& shape) {
  return shape.input_accumulates ? "" : "needs a source in log, files or table mode";
}

}  // namespace

FaultType arrive_fault() {
  return {.name = "arrive",
          .on_by_default = true,
          .needs_records = true,
          .why_skipped = why_nothing_can_land,
          .at_point = AtPoint{.reach = AtPoint::Reach::kLooks,
                              .brings_next_delivery = true,
                              .openings = arrival_openings,
                              .order = order_arrival}};
}

}  // namespace samesink
