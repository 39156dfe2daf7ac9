#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "scenarios/scenario.h"

namespace samesink {

struct Fairness {
  std::optional<std::uint32_t> max_late;
  /// A replayed batch can be told from new records by its run id or its file's name: no source is in log, table or
  /// http mode.
  bool replays_are_marked = true;
  /// The inputs that show only each key's latest record. A version that no run is shown cannot be asked of a pipeline.
  std::set<std::size_t> snapshots;
};

/// Why no pipeline could be expected to pass `scenario`; empty if it is fair.
[[nodiscard]] std::string unfairness_of(const Scenario& scenario, const Fairness& rules);

[[nodiscard]] inline bool is_fair(const Scenario& scenario, const Fairness& rules) {
  return malformation_of(scenario).empty() && unfairness_of(scenario, rules).empty();
}

}  // namespace samesink
