#pragma once

#include <cstddef>

#include "scenarios/draw.h"
#include "scenarios/scenario.h"

namespace samesink {

// Edits to what a scenario delivers and runs. None of them asks whether the result is fair.

/// Where added records go among those that a step already has.
enum class Place { kFirst, kLast };

void add_rerun(Scenario& scenario, std::size_t after_step);
void add_replay(Scenario& scenario, std::size_t of_step, std::size_t after_step);
void add_copies(Scenario& scenario, const RecordIds& records, std::size_t to_step, Place place);
/// Delivers each of `records` twice in a row.
void add_echoes(Scenario& scenario, const RecordIds& records);

/// Takes `records` out of the steps before `to_step` and delivers them there. One past the last step adds a run.
/// Steps left empty are dropped.
void delay(Scenario& scenario, const RecordIds& records, std::size_t to_step, Place place);

/// Puts records with the same key and `order_by` back in order within each step, keeping their places.
void restore_ties(Scenario& scenario);

/// The same records in the same order, with a new batch at each of `cuts`: sorted counts of the records before it.
/// A repeated cut leaves an empty batch. Other inputs than `input` keep their batches.
[[nodiscard]] Scenario recut(const Scenario& clean, std::size_t input, const std::vector<std::size_t>& cuts);

/// The steps from `first` on that deliver something.
[[nodiscard]] std::vector<std::size_t> delivering_steps(const Scenario& scenario, std::size_t first = 0);
/// Up to `size` of a step's records, all of one input, in their order.
[[nodiscard]] RecordIds draw_records(const Scenario& scenario, std::size_t step, std::size_t size, Draw& draw);

}  // namespace samesink
