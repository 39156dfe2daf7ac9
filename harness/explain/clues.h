#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "harness/explain/evidence.h"

// A diagnosis rests on what the runs did, on the values that they left and on what the spec declares. What a file, a
// table or a column is called says nothing about its part in the pipeline, so names are only ever tested for equality.

namespace samesink {

/// A finding's evidence, with the questions that more than one diagnosis asks of it.
struct Clues {
  Clues(const Evidence& seen, const Spec& own_spec);

  struct Cell {
    std::string column;
    Value clean;
    Value now;
  };

  const Evidence& evidence;
  const Spec& spec;
  const Difference& first;
  std::string table;
  std::vector<Fault> faults;
  std::vector<Cell> changed;  ///< The cells that differ in `first`.
  /// The attempt of the last fault at a point, and the one after it. Either may be null, as when an earlier step
  /// is stuck.
  const Attempt* struck = nullptr;
  const Attempt* retry = nullptr;
  std::vector<std::pair<RecordId, Fields>> deliveries;  ///< In order; the first few.
  bool has_every_delivery = true;

  [[nodiscard]] bool has(std::initializer_list<Fault> any) const;
  [[nodiscard]] bool has_only(std::initializer_list<Fault> these) const;
  /// A run was cut short, or told that something had failed.
  [[nodiscard]] bool interrupted() const;
  /// Every changed cell is a number that is off by what a delivered record would move it, because it was moved again.
  [[nodiscard]] bool counted_twice() const;
  /// The same, because it was never moved.
  [[nodiscard]] bool left_uncounted() const;
  /// Rows or sums show that something was applied twice.
  [[nodiscard]] bool applied_twice() const { return first.symptom == Symptom::kDuplicate || counted_twice(); }
  /// Rows or sums show that something was never applied.
  [[nodiscard]] bool lacks_work() const { return first.symptom == Symptom::kMissing || left_uncounted(); }
  /// The delivered fields that could have gone into the changed cells: neither keys, nor copied to other cells.
  [[nodiscard]] Fields operands() const;
  [[nodiscard]] bool is_compared(const Effect& effect) const;
  /// False for no sink.
  [[nodiscard]] bool sink_is(const std::string& sink, bool SinkType::Traits::* trait) const;
  [[nodiscard]] bool is_in_cloud(const std::string& sink) const { return sink_is(sink, &SinkType::Traits::cloud); }
  [[nodiscard]] bool is_http() const { return sink_is(first.sink, &SinkType::Traits::http); }
  [[nodiscard]] bool in_database(const Effect& effect) const;
  /// Leaves something that a later run can find.
  [[nodiscard]] bool lasts(const Effect& effect) const;
  [[nodiscard]] std::vector<Effect> lasting_in(const Attempt* attempt) const;
  /// The tables with rows that are just as the clean run left them.
  [[nodiscard]] std::vector<TableCount> intact_tables() const;
  /// Requires one of `deliveries`.
  [[nodiscard]] const Fields& fields_of(RecordId id) const;
  /// The delivered record that has most of the row's values, if one stands out.
  [[nodiscard]] std::optional<RecordId> record_behind(const Row& row) const;
};

using EffectTest = std::function<bool(const Effect&)>;

/// The effects of an attempt, which may be null, that happened and pass `test`. A database's own are left out.
[[nodiscard]] std::vector<Effect> done_in(const Attempt* attempt, const EffectTest& test);

/// Whether some attempt of the clean run has such an effect.
[[nodiscard]] bool clean_run_does(const Clues& clues, const EffectTest& test);

/// Passes that kind of effect on that path.
[[nodiscard]] EffectTest does(Op op, const std::string& path);

[[nodiscard]] std::optional<double> number_in(const Value& value);

using Diagnoser = std::optional<Diagnosis> (*)(const Clues&);

/// Asks each in turn, until one has an answer.
[[nodiscard]] std::optional<Diagnosis> first_diagnosis(const Clues& clues, std::initializer_list<Diagnoser> diagnosers);

// The diagnoses of an interrupted run that turn on what it left for the next one to find. They require `struck`.

[[nodiscard]] std::optional<Diagnosis> stale_lock(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> checkpoint_after_data(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> work_skipped(const Clues& clues);

/// What differs could be the label of the batch that brought a record, whatever else it could be.
[[nodiscard]] bool may_be_lineage(const Clues& clues);

/// A fault that only `diagnose_changing_source` and the families before it can explain.
[[nodiscard]] bool has_lasting_fault(const Clues& clues);

// Each family of diagnoses. They are asked in this order.

[[nodiscard]] std::optional<Diagnosis> diagnose_exposure(const Clues& clues);
/// The difference is in the comparison rather than in the pipeline.
[[nodiscard]] std::optional<Diagnosis> diagnose_comparison(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_lasting(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_changing_source(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_time(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_tie(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_stream(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_interruption(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_race(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_order(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_loss(const Clues& clues);
[[nodiscard]] std::optional<Diagnosis> diagnose_repetition(const Clues& clues);

}  // namespace samesink
