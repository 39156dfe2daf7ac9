#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/compare/snapshot.h"
#include "scenarios/symptom.h"

namespace samesink {

struct RowDifference {
  Row cells;        ///< As the trial left it; for a missing row, as the clean run did.
  Row clean_cells;  ///< For a changed row, what the clean run has in its place.
  std::size_t clean_count = 0;
  std::size_t count = 0;
};

/// Everything that shows one symptom in one table.
struct Difference {
  Symptom symptom = Symptom::kChanged;
  std::string sink;
  std::string table;
  std::size_t count = 0;             ///< Rows too many, too few or changed, or stray files. `rows` is only a sample.
  std::vector<std::string> columns;  ///< Of the cells in `rows`; ignored columns are left out.
  std::vector<RowDifference> rows;
  /// What rows cannot show: "the table is missing", "column x is new", why it is unreadable.
  std::string note;

  /// Columns whose `ignore` would make this table equal, where there are such; otherwise empty.
  std::vector<std::string> confined_to;
  /// All of `confined_to` are filled by the database, so the difference may mean nothing.
  bool only_generated = false;
  /// Every differing cell is a float within a millionth of its clean value: this is the largest relative gap.
  double float_drift = 0;
  std::string moment;       ///< For what is exposed: when a reader could see it, such as "after `db: TRUNCATE t`".
  std::size_t glimpse = 0;  ///< And which of the trial's moments that is, from 1.
};

/// "warehouse.payments"; an assertion's name; empty for a run that is stuck.
[[nodiscard]] std::string table_of(const Difference& difference);

struct CompareRules {
  std::vector<std::string> exclude;  ///< Globs over table names.
  std::vector<std::string> ignore;   ///< Globs over TABLE.COLUMN, or over COLUMN in any table.
  std::optional<double> tolerance;   ///< As the spec states it; see `Tolerance`.
  /// Each source's `key`: pairs changed rows in a table that has those columns and no primary key.
  std::vector<std::vector<std::string>> source_keys;
  /// Every source column. A `maybe_generated` column of the same name is the pipeline's own.
  std::vector<std::string> source_columns;
  /// The sources' records, if they are known. They tell the pipeline's ids from the database's, and rows from headers.
  std::shared_ptr<const Table> source_records;
  bool skip_expiring = false;  ///< Leave out tables and columns that expire on either side.
};

/// How `now` differs from `clean`, ordered by symptom and then table; empty when they are equal.
/// Neither the order of rows nor that of columns changes the result.
[[nodiscard]] std::vector<Difference> diff(const std::string& sink, const Snapshot& clean, const Snapshot& now,
                                           const CompareRules& rules);

}  // namespace samesink
