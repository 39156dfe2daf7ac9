#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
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
  std::size_t core = 0;          ///< So many of the first are the fault's core.
  bool exhaustive = false;       ///< No other trial of the fault exists.
};

/// Collects the trials that a fault offers.
class Planner {
 public:
  using Edit = std::function<void(Scenario&)>;

  Planner(Fault fault, const Scenario& clean, const ScheduleOptions& options);

  [[nodiscard]] const Scenario& clean() const { return clean_; }
  [[nodiscard]] std::size_t steps() const { return clean_.steps.size(); }
  [[nodiscard]] std::size_t step_of(RecordId id) const { return clean_.data->record(id).batch - 1; }
  /// How many steps late a record may be.
  [[nodiscard]] std::size_t reach() const { return options_.fairness.max_late.value_or(steps()); }

  /// Takes the clean run with `edit` made, if that is fair, new and holds the fault. Returns whether it did.
  bool offer(const Edit& edit);
  /// A seeded few of the steps, in order.
  [[nodiscard]] std::vector<std::size_t> swept_steps() const;
  /// For each input in each of those, with the records there that may come again or later: those that no later record
  /// ties with.
  void for_each_swept(const std::function<void(std::size_t step, const RecordIds& movable)>& visit) const;

  [[nodiscard]] Schedules plan();

 private:
  [[nodiscard]] Schedules listed();
  void core_moves();
  void single_moves();
  void random_edits();

  Fault fault_;
  const Scenario& clean_;
  const ScheduleOptions& options_;
  std::set<Digest> seen_;
  std::vector<Scenario> trials_;
};

/// The trials of a fault that changes only what is delivered and run.
///
/// Faults with few trials get them all. The others get, in this order: their core, which is each kind of move on a
/// record whose key has other versions and on one whose key has none; more moves of a single record; sweeps that move
/// every record that may be moved; and random edits of growing size. The sweeps find a flaw that one record in
/// thousands shows; the single moves find one that other moves would mask.
[[nodiscard]] Schedules schedules_of(Fault fault, const Scenario& clean, const ScheduleOptions& options);

}  // namespace samesink
