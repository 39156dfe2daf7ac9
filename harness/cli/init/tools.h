#pragma once

#include <string>
#include <vector>

#include "harness/cli/init/watch.h"

// What init knows of dbt, dlt, Airflow and Spark, and of the files that make a database's tables.

namespace samesink {

/// Globs for the files that a tool keeps for itself.
[[nodiscard]] std::vector<std::string> files_of_tools(const FilesLeft& left);

/// Globs for the tables that it does.
[[nodiscard]] std::vector<std::string> tables_of_tools(const Snapshot& snapshot);

/// The drafts with a `setup` that a failed run may have lacked.
[[nodiscard]] std::vector<Draft> other_setups(const Watch& failed, const Draft& draft);

/// DuckDB cannot open a file whose creation was cut short, and a user of dbt or dlt cannot change how it is made. For
/// them, this is the draft that makes its files in `setup`.
[[nodiscard]] std::optional<Draft> with_duckdb_files(const Watch& watch, Draft draft);

}  // namespace samesink
