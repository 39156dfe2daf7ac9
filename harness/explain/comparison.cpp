#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "adapters/base/text.h"
#include "harness/engine/instability.h"
#include "harness/explain/clues.h"

namespace samesink {
namespace {

/// What one column holds in the rows that differ.
struct Values {
  std::vector<std::string> clean;
  std::vector<std::string> now;
  std::vector<std::pair<std::string, std::string>> changes;  ///< From clean to now, where rows could be paired.
  bool generated = false;                                    ///< By the database.
};

/// For each column that the differences are confined to. Empty unless all are confined to columns that no source has.
std::vector<Values> confined_values(const Clues& clues) {
  std::map<std::pair<std::string, std::string>, Values> by_column;
  for (const Difference& difference : clues.evidence.differences) {
    if (difference.confined_to.empty()) {
      return {};
    }
    for (const std::string& column : difference.confined_to) {
      const auto place = std::ranges::find(difference.columns, column);
      const auto has_it = [&](const auto& delivery) { return find_field(delivery.second, column) != nullptr; };
      if (place == difference.columns.end() || std::ranges::any_of(clues.deliveries, has_it)) {
        return {};
      }
      const std::size_t index = place - difference.columns.begin();
      Values& values = by_column[{table_of(difference), column}];
      values.generated = difference.only_generated;
      for (const RowDifference& row : difference.rows) {
        const std::string& text = row.cells[index].text;
        if (row.clean_cells.empty()) {
          (difference.symptom == Symptom::kMissing ? values.clean : values.now).push_back(text);
        } else if (row.clean_cells[index].text != text) {
          values.clean.push_back(row.clean_cells[index].text);
          values.now.push_back(text);
          values.changes.emplace_back(values.clean.back(), text);
        }
      }
    }
  }
  std::vector<Values> all;
  std::ranges::transform(by_column, std::back_inserter(all), [](const auto& entry) { return entry.second; });
  return all;
}

/// The run ids and the names of inbox files that the harness made up for the trial's runs. No data holds one by chance.
std::vector<std::string> made_up_names(const Clues& clues) {
  std::vector<std::string> names;
  for (const Attempt& attempt : clues.evidence.attempts) {
    const Step& step = delivering_step(clues.evidence.scenario, attempt.move.step);
    names.push_back(step.run_id());
    for (const auto& [source, path] : attempt.offered) {
      if (mode_of(clues.spec.sources[source].mode).file_per_batch) {
        const std::string file = path.substr(path.rfind('/') + 1);
        names.push_back(file.substr(0, file.find('.')));
      }
    }
  }
  return names;
}

bool holds_made_up_names(const Clues& clues, const Values& values) {
  const std::vector<std::string> names = made_up_names(clues);
  return !values.now.empty() && std::ranges::all_of(values.now, [&](const std::string& text) {
    return std::ranges::any_of(names, [&](const std::string& name) { return text.find(name) != std::string::npos; });
  });
}

/// Whether the values went from the label of a record's own batch to that of another batch that brought it.
bool follows_batch_labels(const Clues& clues, const Values& values) {
  const Dataset& data = *clues.evidence.scenario.data;
  std::set<std::string> own_labels;
  std::set<std::string> other_labels;
  for (const Step& step : clues.evidence.scenario.steps) {
    const std::string label = data.label(step.batch, step.records);
    for (const RecordId id : step.records) {
      if (const std::string own = data.label(data.record(id).batch, {id}); own != label) {
        own_labels.insert(own);
        other_labels.insert(label);
      }
    }
  }
  return !values.now.empty() &&
         std::ranges::all_of(values.clean, [&](const std::string& text) { return own_labels.contains(text); }) &&
         std::ranges::all_of(values.now, [&](const std::string& text) { return other_labels.contains(text); });
}

bool is_serial_number(const std::string& text) {
  return !text.empty() && text.front() != '0' && text.find_first_not_of("0123456789") == std::string::npos;
}

/// Whether a field that the table has no column for holds all of `texts`, and so may have been copied under a new name.
bool may_be_copied(const Clues& clues, const std::set<std::string>& texts) {
  std::map<std::string, std::set<std::string>> by_field;
  for (const auto& [id, fields] : clues.deliveries) {
    for (const auto& [field, value] : fields) {
      by_field[field].insert(value.text);
    }
  }
  return std::ranges::any_of(by_field, [&](const auto& field) {
    return std::ranges::count(clues.first.columns, lower_case(field.first), lower_case) == 0 &&
           std::ranges::includes(field.second, texts);
  });
}

/// The database filled the column, or it changed just as such a column did, or its numbers went to other rows.
bool is_renumbered(const Clues& clues, const Values& values, const std::vector<Values>& all) {
  const auto follows = [&](const Values& other) {
    return other.generated && std::ranges::find_first_of(values.changes, other.changes) != values.changes.end();
  };
  const std::set<std::string> clean(values.clean.begin(), values.clean.end());
  const std::set<std::string> now(values.now.begin(), values.now.end());
  return values.generated || std::ranges::any_of(all, follows) ||
         (clean == now && now.size() > 1 && std::ranges::all_of(now, is_serial_number) && !may_be_copied(clues, now));
}

}  // namespace

bool may_be_lineage(const Clues& clues) {
  const std::vector<Values> all = confined_values(clues);
  return !all.empty() &&
         std::ranges::all_of(all, [&](const Values& values) { return follows_batch_labels(clues, values); });
}

std::optional<Diagnosis> diagnose_comparison(const Clues& clues) {
  const std::vector<Difference>& differences = clues.evidence.differences;
  const std::string columns = join(clues.first.confined_to, ", ");
  // Beside a large total, a whole record's amount is in the last digits too.
  if (!clues.counted_twice() && !clues.left_uncounted() &&
      std::ranges::all_of(differences, [](const Difference& difference) { return difference.float_drift > 0; })) {
    const double drift = std::ranges::max(differences, {}, &Difference::float_drift).float_drift;
    return Diagnosis{
        "float-drift", "float drift",
        fmt::format("Floating-point values in {} differ only in their last digits, as a sum does in another order.",
                    clues.table),
        "Add up integers or decimals, or allow for it:",
        fmt::format("tolerance = 1e{}  # under [sinks.{}]", std::ceil(std::log10(drift)) + 1, clues.first.sink)};
  }
  const std::vector<Values> all = confined_values(clues);
  if (all.empty()) {
    return std::nullopt;
  }
  // A count that goes from 1 to 2 when batch 2 repeats a record looks just like that batch's label.
  const bool may_count = clues.has({Fault::kReplay, Fault::kDuplicate}) && clues.counted_twice();
  if (std::ranges::all_of(all, [&](const Values& values) {
        return holds_made_up_names(clues, values) || (!may_count && follows_batch_labels(clues, values));
      })) {
    return Diagnosis{
        "lineage-column", "lineage column",
        fmt::format("Only {} differs in {}, and it records which batch or run brought the row.", columns, clues.table),
        "If nothing downstream depends on it, leave it out:", lines_to_ignore(differences, clues.spec)};
  }
  if (std::ranges::all_of(all, [&](const Values& values) { return is_renumbered(clues, values, all); })) {
    return Diagnosis{"surrogate-key", "surrogate key",
                     fmt::format("Only {} differs in {}: the pipeline hands those ids out in order of arrival.",
                                 columns, clues.table),
                     "Derive them from the natural key, or compare a join under `queries` and leave them out:",
                     lines_to_ignore(differences, clues.spec)};
  }
  return std::nullopt;
}

}  // namespace samesink
