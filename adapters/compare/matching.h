#pragma once

#include <utility>
#include <vector>

#include "adapters/compare/projection.h"
#include "adapters/compare/tolerance.h"

namespace samesink {

/// Some rows of the clean run's table, and some of the trial's.
struct Sides {
  RowList clean;
  RowList now;

  [[nodiscard]] bool empty() const { return clean.empty() && now.empty(); }
};

struct Matching {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;  ///< The clean row first.
  Sides left_over;
  double largest_gap = 0;  ///< Relative, between two numbers that were paired, up to kLargestDrift.
};

/// Pairs off equal rows, earlier ones first. What is left over is ordered by content.
[[nodiscard]] Matching match_exactly(Projection& clean, Projection& now, const Sides& rows);

/// Pairs off as many rows as possible, taking floats within `tolerance` of each other as equal.
[[nodiscard]] Matching match_nearly(Projection& clean, Projection& now, const Sides& rows, const Tolerance& tolerance);

/// Whether `match_nearly` would leave nothing over. Mostly far quicker.
[[nodiscard]] bool all_match(Projection& clean, Projection& now, const Sides& rows, const Tolerance& tolerance);

}  // namespace samesink
