#pragma once

#include <span>
#include <vector>

#include "harness/engine/history.h"
#include "scenarios/labels.h"

// Reads an attempt in which run B, or a delivery, cut in on run A.

namespace samesink {

/// What run B did from the first switch until it ended or had to wait.
[[nodiscard]] std::span<const Event> first_turn_of(const Attempt& attempt);

[[nodiscard]] bool met_a_lock(std::span<const Event> turn);

/// Places in run A, each the number of its events that are over. Both ends are included.
struct Span {
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] bool holds(std::size_t place) const { return first <= place && place <= last; }
};

/// Whether the order of modification times, and of readings of the clock, tells two schedules apart.
enum class Times { kCount, kIgnored };

/// The places around `place` at which cutting in would have made the same trial, since every event between commutes
/// with all that cut in. `listed` are the events of a fault-free attempt, by which places are counted.
[[nodiscard]] Span commuting_span(const Attempt& attempt, const std::vector<Effect>& listed, std::size_t place,
                                  const Vocabulary& vocabulary, Times times);

}  // namespace samesink
