#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "adapters/base/text.h"
#include "harness/engine/instability.h"
#include "harness/explain/clues.h"

namespace samesink {
namespace {

/// Every difference lies in columns that pass `test` and that no source has.
template <typename Test>
bool is_confined_to(const Clues& clues, const Test& test) {
  return std::ranges::all_of(clues.evidence.differences, [&](const Difference& difference) {
    return !difference.confined_to.empty() &&
           std::ranges::all_of(difference.confined_to, [&](const std::string& column) {
             const auto has_it = [&](const auto& delivery) { return find_field(delivery.second, column) != nullptr; };
             return std::ranges::none_of(clues.deliveries, has_it) && test(lower_case(column), difference);
           });
  });
}

/// Whether each of a column's differing values is one that the harness gave to a run.
bool holds_run_names(const Clues& clues, const std::string& column, const Difference& difference) {
  const Scenario& scenario = clues.evidence.scenario;
  const auto place = std::ranges::find(difference.columns, column, lower_case);
  return place != difference.columns.end() && std::ranges::all_of(difference.rows, [&](const RowDifference& row) {
           const std::string& text = row.cells[place - difference.columns.begin()].text;
           const auto is_label = [&](const Step& step) {
             return scenario.data->label(step.batch, step.records) == text;
           };
           const bool sounds_like_it = mentions_any(column, {"batch", "run", "load", "ingest", "job"});
           return mentions_any(text, {"run-0", "batch-0"}) ||
                  (sounds_like_it &&
                   (std::ranges::any_of(scenario.steps, is_label) || difference.symptom == Symptom::kMissing));
         });
}

}  // namespace

std::optional<Diagnosis> diagnose_comparison(const Clues& clues) {
  const std::vector<Difference>& differences = clues.evidence.differences;
  const std::string columns = join(clues.first.confined_to, ", ");
  if (std::ranges::all_of(differences, [](const Difference& difference) { return difference.float_drift > 0; })) {
    const double drift = std::ranges::max(differences, {}, &Difference::float_drift).float_drift;
    return Diagnosis{
        "float-drift", "float drift",
        fmt::format("Floating-point values in {} differ only in their last digits, as a sum does in another order.",
                    clues.table),
        "Add up integers or decimals, or allow for it:",
        fmt::format("tolerance = 1e{}  # under [sinks.{}]", std::ceil(std::log10(drift)) + 1, clues.first.sink)};
  }
  if (is_confined_to(clues, [&](const std::string& column, const Difference& difference) {
        return holds_run_names(clues, column, difference);
      })) {
    return Diagnosis{
        "lineage-column", "lineage column",
        fmt::format("Only {} differs in {}, and it records which batch or run brought the row.", columns, clues.table),
        "If nothing downstream depends on it, leave it out:", lines_to_ignore(differences, clues.spec)};
  }
  const auto is_id = [](const std::string& column, const Difference&) {
    return column == "id" || column == "sk" || column.ends_with("_id") || column.ends_with("_key") ||
           column.ends_with("_sk");
  };
  if (is_confined_to(clues, is_id)) {
    return Diagnosis{"surrogate-key", "surrogate key",
                     fmt::format("Only {} differs in {}: the pipeline hands those ids out in order of arrival.",
                                 columns, clues.table),
                     "Derive them from the natural key, or compare a join under `queries` and leave them out:",
                     lines_to_ignore(differences, clues.spec)};
  }
  return std::nullopt;
}

}  // namespace samesink
