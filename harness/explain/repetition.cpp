// A write that is not safe to repeat, whatever made it come again.

#include <fmt/core.h>

#include <algorithm>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

/// Whether a changed cell holds a value that the pipeline must have worked out, as it is neither empty nor a record's.
bool is_worked_out(const Clues& clues, const Clues::Cell& cell) {
  return !cell.clean.text.empty() && !cell.now.text.empty() &&
         std::ranges::none_of(clues.operands(), [&](const auto& field) { return field.second.text == cell.now.text; });
}

}  // namespace

std::optional<Diagnosis> diagnose_repetition(const Clues& clues) {
  const bool redelivered =
      clues.has({Fault::kRerun, Fault::kReplay, Fault::kDuplicate}) && !clues.has({Fault::kClock, Fault::kEvict});
  const bool repeated = redelivered || (clues.struck != nullptr && !clues.evidence.survives_rerun);
  if (clues.first.symptom == Symptom::kDuplicate && clues.is_http()) {
    return Diagnosis{
        "request-without-idempotency-key", "request without an idempotency key",
        fmt::format(
            "The request to {} is sent again with nothing by which the server could tell that it is the same one.",
            clues.table),
        "Send a key that comes from the record, not from the attempt or from chance, and name it in the sink's "
        "idempotency_header or idempotency_field."};
  }
  if (repeated && clues.first.symptom == Symptom::kDuplicate) {
    const bool has_null = std::ranges::all_of(clues.first.rows, [](const RowDifference& row) {
      return std::ranges::count(row.cells, Value::Kind::kNull, &Value::kind) > 0;
    });
    return Diagnosis{
        "blind-append", "blind append", fmt::format("Rows are added to {} though they are there already.", clues.table),
        std::string("Upsert by a key that comes from the record, or replace the batch's rows as a whole.") +
            (has_null && !clues.first.rows.empty()
                 ? " If they have a key, see whether the NULL is in it: no NULL matches another."
                 : "")};
  }
  if (may_be_lineage(clues)) {
    return std::nullopt;
  }
  if (repeated && clues.counted_twice()) {
    return Diagnosis{"accumulating-counter", "accumulating counter",
                     fmt::format("{} in {} is added to, so a record that is processed twice counts twice.",
                                 clues.changed.front().column, clues.table),
                     "Work the total out from keyed facts, or add only in the transaction that first records the key."};
  }
  if (repeated && clues.first.symptom == Symptom::kChanged && !clues.changed.empty() &&
      is_worked_out(clues, clues.changed.front()) && distinct_records(clues.evidence.scenario).size() == 1) {
    return Diagnosis{"relative-update", "relative update",
                     fmt::format("The same record gives {} in {} another value when it is processed again.",
                                 clues.changed.front().column, clues.table),
                     "Set the value that the record states, not one worked out from what is stored."};
  }
  return std::nullopt;
}

}  // namespace samesink
