// A switch, an arrival or a power cut that is moved past an unrelated event makes the same trial, so of such
// neighbours only one is tried.
//
// That is sound while runs repeat their events, each with a known footprint. The events are those of the trial itself,
// never of another run, whose random names differ, and they must be of the kinds that were listed.

#include <fmt/core.h>

#include <algorithm>

#include "harness/engine/reductions/reduction.h"
#include "harness/engine/turns.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

/// A write that is not synced is lost whole, so a cut during or after it is the same as one before it.
PointKeys cuts_between_durable_effects(const Points& points) {
  std::vector<std::uint64_t> durable = {0};
  for (const Effect& effect : points.listing.events) {
    const bool is_lost = effect.is_look() || (effect.op == Op::kWrite && !effect.synced && !effect.after_mapping);
    durable.push_back(durable.back() + (is_lost ? 0 : 1));
  }
  PointKeys keys;
  for (const Candidate& candidate : points.candidates) {
    const Effect& effect = points.listing.events[candidate.event];
    const bool is_own_state = effect.after_mapping || (effect.synced && candidate.when() == When::kDuring);
    keys.push_back(is_own_state ? std::nullopt : std::optional(Hasher().add(durable[candidate.place()]).digest()));
  }
  return keys;
}

PointKeys neighbours_of_tried(const Points& points) {
  const Span span = commuting_span(*points.attempt, points.listing.events, points.candidates[points.tried].place(),
                                   points.vocabulary, Times::kCount);
  PointKeys keys;
  for (const Candidate& candidate : points.candidates) {
    keys.push_back(span.holds(candidate.place()) ? std::optional(Digest{}) : std::nullopt);
  }
  return keys;
}

PointKeys unrelated_places(const Points& points) {
  const AtPoint::Nature nature = at_point_of(points.candidates.front().injection.fault).nature;
  if (nature == AtPoint::Nature::kPowerCut) {
    return cuts_between_durable_effects(points);
  }
  return nature == AtPoint::Nature::kInterleaving && points.attempt != nullptr ? neighbours_of_tried(points)
                                                                               : PointKeys{};
}

std::string has_unknown_footprint(const Attempt& attempt) {
  return attempt.uncaptured.empty()
             ? ""
             : fmt::format("a run changed {}, which is not watched", *attempt.uncaptured.begin());
}

}  // namespace

Reduction commute_reduction() {
  return {.name = "commute", .key_points = unrelated_places, .breach = has_unknown_footprint};
}

}  // namespace samesink
