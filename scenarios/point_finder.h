#pragma once

#include <utility>

#include "scenarios/action.h"

namespace samesink {

/// Finds the point of an `Advance` in a stream of events.
class PointFinder {
 public:
  explicit PointFinder(Advance advance = {}) : advance_(std::move(advance)) {}

  /// Asked before an event, which may yet fail: whether the point is at this moment of it.
  [[nodiscard]] bool is_at(When when, int run, const Effect& effect) const;
  /// Whether `run` is to come to a point.
  [[nodiscard]] bool awaits(int run) const { return advance_.until && run == advance_.run; }
  /// Told of each event that has happened. Returns whether the point is during or after it.
  [[nodiscard]] bool passes(int run, const Effect& effect);

 private:
  [[nodiscard]] bool matches(int run, const Effect& effect) const;

  Advance advance_;
  std::size_t matched_ = 0;
};

}  // namespace samesink
