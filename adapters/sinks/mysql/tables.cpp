#include "adapters/sinks/mysql/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"

namespace samesink::mysql {
namespace {

struct Relation {
  std::string type;  ///< "BASE TABLE", "VIEW", "SEQUENCE" or "SYSTEM VERSIONED".
  std::vector<Column> columns;
};

std::map<std::string, Relation> relations_in(Connection& connection) {
  std::map<std::string, Relation> relations;
  for (const Row& row : connection.run("SHOW FULL TABLES").rows) {
    const std::string& type = row[1].text;
    relations[row[0].text] = {type, type == "VIEW" ? std::vector<Column>{} : columns_of(connection, row[0].text)};
  }
  return relations;
}

/// A FLOAT is printed with too few digits to be read back.
std::vector<Row> rows_in(Connection& connection, const std::string& table, const std::vector<Column>& columns) {
  std::vector<std::string> cells;
  for (const Column& column : columns) {
    const std::string name = quoted_name(column.name);
    cells.push_back(column.type.starts_with("float") ? fmt::format("CAST({} AS DOUBLE)", name) : name);
  }
  return connection.run(fmt::format("SELECT {} FROM {}", join(cells, ", "), quoted_name(table))).rows;
}

void dump_rows(Connection& connection, const std::string& table, std::vector<Column> columns,
               std::vector<std::string>& statements) {
  std::erase_if(columns, [](const Column& column) { return column.computed; });
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), quoted_name, &Column::name);
  std::vector<std::string> rows;
  for (const Row& row : rows_in(connection, table, columns)) {
    std::vector<std::string> cells(row.size());
    std::ranges::transform(row, cells.begin(), [&](const Value& cell) { return connection.literal(cell); });
    rows.push_back("(" + join(cells, ",") + ")");
  }
  if (!rows.empty()) {
    statements.push_back(
        fmt::format("INSERT INTO {} ({}) VALUES {}", quoted_name(table), join(names, ","), join(rows, ",")));
    require_sink_size(statements.back().size(), table);
  }
}

/// Nothing shows how many of those it has given out.
bool has_cached_values(Connection& connection, const std::string& sequence) {
  return !connection
              .run(fmt::format("SELECT 1 FROM {} WHERE cache_size > 1 AND next_not_cached_value != start_value",
                               quoted_name(sequence)))
              .rows.empty();
}

/// Triggers come last, so that putting rows back fires none.
void dump_programs(Connection& connection, std::vector<std::string>& statements) {
  constexpr const char* kPrograms =
      "SELECT type, name, 0 FROM mysql.proc WHERE db = DATABASE() UNION ALL SELECT 'TRIGGER', trigger_name, "
      "action_order FROM information_schema.triggers WHERE trigger_schema = {} ORDER BY 3, 1, 2";
  const Value database = connection.run("SELECT DATABASE()").rows.at(0).at(0);
  for (const Row& program : connection.run(fmt::format(kPrograms, connection.literal(database))).rows) {
    const Row shown =
        connection.run(fmt::format("SHOW CREATE {} {}", program[0].text, quoted_name(program[1].text))).rows.at(0);
    statements.insert(statements.end(), {"SET sql_mode = " + connection.literal(shown.at(1)), shown.at(2).text});
  }
}

}  // namespace

std::vector<Column> columns_of(Connection& connection, const std::string& table) {
  std::vector<Column> columns;
  for (const Row& row : connection.run("SHOW COLUMNS FROM " + quoted_name(table)).rows) {
    const std::string& extra = row.at(5).text;
    columns.push_back({row[0].text, row[1].text, row[3].text == "PRI", glob_matches("*auto_increment*", extra),
                       glob_matches("*GENERATED*", extra)});
  }
  return columns;
}

Snapshot read_tables(Connection& connection) {
  Snapshot snapshot;
  for (const auto& [name, relation] : relations_in(connection)) {
    if (relation.type == "VIEW" || relation.type == "SEQUENCE") {
      continue;
    }
    if (relation.type == "SYSTEM VERSIONED") {
      snapshot.warnings.push_back(fmt::format("the history of table {} is neither compared nor put back", name));
    }
    Table& table = snapshot.tables[name];
    table.kind = Table::Kind::kRelation;
    for (const Column& column : relation.columns) {
      table.new_column(column.name);
      if (column.in_key) {
        table.key.push_back(column.name);
      }
      // The pipeline may give such a column values of its own.
      table.maybe_generated = column.counts ? column.name : table.maybe_generated;
    }
    std::ranges::for_each(rows_in(connection, name, relation.columns), [&](const Row& row) { table.add(row); });
  }
  return snapshot;
}

std::optional<std::vector<std::string>> dump(Connection& connection) {
  const Rows collation =
      connection.run("SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = DATABASE()");
  if (collation.rows.empty()) {
    return std::nullopt;
  }
  std::vector<std::string> statements = {"SET foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'",
                                         "ALTER DATABASE COLLATE " + quoted_name(collation.rows[0].at(0).text)};
  for (const auto& [name, relation] : relations_in(connection)) {
    if (relation.type == "SEQUENCE" && has_cached_values(connection, name)) {
      return std::nullopt;
    }
    statements.push_back(connection.run("SHOW CREATE TABLE " + quoted_name(name)).rows.at(0).at(1).text);
    if (relation.type != "VIEW") {
      dump_rows(connection, name, relation.columns, statements);
    }
  }
  dump_programs(connection, statements);
  return statements;
}

void load(Connection& connection, const std::vector<std::string>& statements) {
  // A view may need another, or a function, that comes after it.
  for (std::vector<std::string> left = statements; !left.empty();) {
    std::vector<std::string> refused;
    for (const std::string& statement : left) {
      try {
        connection.run(statement);
      } catch (const Refusal&) {
        if (refused.size() + 1 == left.size()) {
          throw;
        }
        refused.push_back(statement);
      }
    }
    left = std::move(refused);
  }
  connection.run("SET foreign_key_checks = DEFAULT, sql_mode = DEFAULT");
}

}  // namespace samesink::mysql
