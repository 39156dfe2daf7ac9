#pragma once

#include <string>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/sinks/postgres/connection.h"

namespace samesink::postgres {

/// Something that holds data.
struct Relation {
  enum class Kind : char { kTable = 'r', kSequence = 'S', kMaterializedView = 'm' };

  Kind kind = Kind::kTable;
  std::string name;     ///< With its schema, and quoted.
  std::string columns;  ///< Those that an INSERT may fill, quoted, with commas between.
  bool linked = false;  ///< At either end of a foreign key.
};

/// All of a database but its data.
struct Schema {
  Digest digest;
  std::vector<Relation> relations;  ///< Ordered by name.
  /// Statements that give the database its owner, grants and settings, all of which a copy of it lacks.
  std::vector<std::string> properties;
  bool has_large_objects = false;
  /// Whether inserting a state's rows brings that state back. Not so with a materialized view, say, or with a
  /// trigger that we cannot turn off.
  bool reloadable = true;
  bool has_triggers = false;  ///< Rules and foreign keys count.
};

/// Call once on each connection, before `read_schema`.
void prepare_schema_query(Connection& connection);

[[nodiscard]] Schema read_schema(Connection& connection);

}  // namespace samesink::postgres
