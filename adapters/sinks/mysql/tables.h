#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/sinks/mysql/connection.h"

// Each of these works in the connection's current database, and throws a Refusal.

namespace samesink::mysql {

struct Column {
  std::string name;
  std::string type;
  bool in_key = false;
  bool counts = false;    ///< AUTO_INCREMENT.
  bool computed = false;  ///< From the other columns.
};

[[nodiscard]] std::vector<Column> columns_of(Connection& connection, const std::string& table);
[[nodiscard]] Snapshot read_tables(Connection& connection);

/// The statements that make the database again from nothing, if any would.
[[nodiscard]] std::optional<std::vector<std::string>> dump(Connection& connection);
void load(Connection& connection, const std::vector<std::string>& statements);

}  // namespace samesink::mysql
