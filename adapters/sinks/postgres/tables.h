#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/compare/snapshot.h"
#include "adapters/sinks/postgres/connection.h"

namespace samesink::postgres {

// The database as users name and see it. Each of these does what the `Sink` method of its purpose promises.

/// A partitioned table is one table, and its partitions are none. Materialized views are tables too, and the large
/// objects are one more.
[[nodiscard]] Snapshot read_tables(Connection& connection, const std::vector<std::string>& exclude);

[[nodiscard]] std::optional<std::string> run_query(Connection& connection, const std::string& sql, Table& rows);

}  // namespace samesink::postgres
