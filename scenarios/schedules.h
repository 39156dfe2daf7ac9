#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "scenarios/fairness.h"
#include "scenarios/scenario.h"

namespace samesink {

struct ScheduleOptions {
  Fairness fairness;
  std::uint64_t seed = 1;
  std::size_t trials = 50;
};

struct Schedules {
  std::vector<Scenario> trials;  ///< Fair and all different.
  bool exhaustive = false;       ///< No other trial of the fault exists.
};

/// The trials of a fault that changes only what is delivered and run: rerun, replay, duplicate, reorder, late,
/// rebatch, evict, and the reruns of clock.
///
/// Faults with few trials get them all. The others get, in this order: moves of a single record, sweeps that
/// move every record that may be moved, and random edits of growing size. The sweeps find a flaw that one
/// record in thousands shows; the single moves find one that other moves would mask.
[[nodiscard]] Schedules schedules_of(Fault fault, const Scenario& clean, const ScheduleOptions& options);

}  // namespace samesink
