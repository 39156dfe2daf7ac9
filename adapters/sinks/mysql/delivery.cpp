#include "adapters/sinks/mysql/delivery.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/sinks/mysql/tables.h"
#include "adapters/sources/source.h"

namespace samesink::mysql {
namespace {

class TableWriter {
 public:
  TableWriter(Connection& connection, const TableChanges& changes) : connection_(connection), changes_(changes) {
    for (const Column& column : columns_of(connection, changes.table)) {
      types_.emplace_back(column.name, Value::of_text(column.type));
    }
    connection.run("SET @stamp = NOW(6)");
  }

  void write(const TableChanges::Change& change) {
    const std::string table = quoted_name(changes_.table);
    std::vector<std::string> cells;
    for (const auto& [name, value] : change.fields) {
      cells.push_back(fmt::format("{} = {}", quoted_name(name), literal_for(name, value)));
    }
    if (!changes_.stamp.empty()) {
      cells.push_back(quoted_name(changes_.stamp) + " = @stamp");
    }
    std::vector<std::string> conditions;
    for (const std::string& column : changes_.key) {
      const Value* value = find_field(change.fields, column);
      conditions.push_back(
          fmt::format("{} <=> {}", quoted_name(column), literal_for(column, value == nullptr ? Value{} : *value)));
    }
    const std::string where = join(conditions, " AND ");
    if (change.removes) {
      connection_.run(fmt::format("DELETE FROM {} WHERE {}", table, where));
    } else if (!where.empty() &&
               !connection_.run(fmt::format("SELECT 1 FROM {} WHERE {}", table, where)).rows.empty()) {
      connection_.run(fmt::format("UPDATE {} SET {} WHERE {}", table, join(cells, ", "), where));
    } else {
      // A table with a unique key turns a second copy away, as it would for the real producer.
      connection_.run(fmt::format("INSERT INTO {0} SET {1} ON DUPLICATE KEY UPDATE {2} = {2}", table, join(cells, ", "),
                                  quoted_name(types_.front().first)));
    }
  }

 private:
  /// An empty cell of CSV is null wherever it cannot be text.
  [[nodiscard]] std::string literal_for(const std::string& column, const Value& value) const {
    const Value* type = find_field(types_, column);
    const bool is_text = type == nullptr || any_glob_matches({"*char*", "*text*"}, type->text);
    return connection_.literal(value.text.empty() && !is_text ? Value{} : value);
  }

  Connection& connection_;
  const TableChanges& changes_;
  Fields types_;
};

}  // namespace

void write_changes(Connection& connection, const TableChanges& changes) {
  TableWriter writer(connection, changes);
  std::ranges::for_each(changes.rows, [&](const TableChanges::Change& change) { writer.write(change); });
}

}  // namespace samesink::mysql
