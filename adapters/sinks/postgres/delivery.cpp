#include "adapters/sinks/postgres/delivery.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/sinks/postgres/layout.h"

namespace samesink::postgres {
namespace {

/// A name that the user did not quote in SQL has become lower case.
std::size_t index_of(const std::string& name, const std::vector<std::string>& names, const std::string& problem) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find(names, lower_case(name), lower_case);
  }
  if (found == names.end()) {
    throw UserError(fmt::format("{} \"{}\"", problem, name),
                    names.empty() ? "create it in setup" : suggest(name, names));
  }
  return static_cast<std::size_t>(found - names.begin());
}

std::string literal_of(Connection& connection, const Value& value, const Column& column) {
  using Kind = Value::Kind;
  if (value.kind == Kind::kAbsent) {
    return "DEFAULT";
  }
  // An empty cell is all that CSV has for a missing number or date.
  if (value.kind == Kind::kNull || (value.text.empty() && !column.is_text)) {
    return "NULL";
  }
  if (value.text.find('\0') != std::string::npos) {
    throw UserError(
        fmt::format("a value for the column \"{}\" holds a NUL, which PostgreSQL cannot store", column.name));
  }
  const std::string literal = connection.quote(value.text);
  return value.kind == Kind::kJson && column.is_array
             ? fmt::format("ARRAY(SELECT jsonb_array_elements_text({}))::{}", literal, column.type)
             : literal;
}

/// Writes the statements of one delivery.
class Statements {
 public:
  Statements(Connection& connection, const Layout& layout, const TableChanges& changes)
      : connection_(connection), layout_(layout), changes_(changes) {
    std::ranges::transform(layout.columns, std::back_inserter(names_), &Column::name);
  }

  [[nodiscard]] std::string insert(std::span<const TableChanges::Change> rows) const {
    std::vector<std::string> tuples;
    for (const TableChanges::Change& row : rows) {
      std::vector<std::string> literals(names_.size(), "DEFAULT");
      for (const auto& [index, literal] : literals_of(row.fields)) {
        literals[index] = literal;
      }
      tuples.push_back("(" + join(literals, ",") + ")");
    }
    return fmt::format("INSERT INTO {} VALUES {}", layout_.quoted_name, join(tuples, ","));
  }

  /// It returns a row for each that it finds.
  [[nodiscard]] std::string change_by_key(const TableChanges::Change& row) const {
    std::map<std::size_t, std::string> literals = literals_of(row.fields);
    std::vector<std::string> conditions;
    for (const std::string& column : changes_.key) {
      const std::string& literal = literals.emplace(place_of(column), "NULL").first->second;
      conditions.push_back(connection_.quote_name(names_[place_of(column)]) + (literal == "NULL" ? " IS " : " = ") +
                           literal);
    }
    std::vector<std::string> settings;
    settings.reserve(literals.size());
    for (const auto& [index, literal] : literals) {
      settings.push_back(connection_.quote_name(names_[index]) + " = " + literal);
    }
    const std::string action = row.removes ? "DELETE FROM " + layout_.quoted_name
                                           : fmt::format("UPDATE {} SET {}", layout_.quoted_name, join(settings, ", "));
    return fmt::format("{} WHERE {} RETURNING 1", action, join(conditions, " AND "));
  }

 private:
  [[nodiscard]] std::size_t place_of(const std::string& column) const {
    return index_of(column, names_, fmt::format("cannot deliver into {}: it has no column", changes_.table));
  }

  /// By the column's place.
  [[nodiscard]] std::map<std::size_t, std::string> literals_of(const Fields& fields) const {
    std::map<std::size_t, std::string> literals;
    for (const auto& [name, value] : fields) {
      const std::size_t index = place_of(name);
      literals[index] = literal_of(connection_, value, layout_.columns[index]);
    }
    if (!changes_.stamp.empty()) {
      const std::size_t index = place_of(changes_.stamp);
      const bool is_number = any_glob_matches({"*int*", "numeric", "double precision"}, layout_.columns[index].type);
      literals[index] = is_number ? "extract(epoch FROM now())" : "now()";
    }
    return literals;
  }

  Connection& connection_;
  const Layout& layout_;
  const TableChanges& changes_;
  std::vector<std::string> names_;
};

void write_changes(Connection& connection, const TableChanges& changes) {
  const std::map<std::string, Layout> layouts = read_layouts(connection);
  std::vector<std::string> names;
  std::ranges::transform(layouts, std::back_inserter(names), [](const auto& entry) { return entry.first; });
  const std::string& table = changes.table;
  const std::string bare = table.starts_with("public.") ? table.substr(table.find('.') + 1) : table;
  const Statements statements(
      connection, layouts.at(names[index_of(bare, names, "cannot deliver: the database has no table")]), changes);
  const std::size_t rows_per_statement = changes.key.empty() ? 1000 : 1;
  for (std::span rows = changes.rows; !rows.empty();) {
    const std::span some = rows.first(std::min(rows_per_statement, rows.size()));
    if (changes.key.empty() || (connection.run(statements.change_by_key(some[0])).rows.empty() && !some[0].removes)) {
      connection.run(statements.insert(some));
    }
    rows = rows.subspan(some.size());
  }
}

}  // namespace

bool change_rows(Connection& connection, const TableChanges& changes) {
  try {
    // An open transaction may hold earlier changes, which must outlast a failure of these.
    connection.run(fmt::format("BEGIN; SET LOCAL lock_timeout = 1{}", changes.stays_open ? "; SAVEPOINT changes" : ""));
    write_changes(connection, changes);
    connection.run(changes.stays_open ? "RELEASE changes" : "COMMIT");
  } catch (const SqlError& error) {
    connection.run(changes.stays_open ? "ROLLBACK TO changes" : "ROLLBACK");
    if (error.is_lock_timeout()) {
      return false;
    }
    throw UserError(fmt::format("cannot deliver into {}: {}", changes.table, error.what()),
                    "the table must take every record of the source, repeated ones too");
  }
  return true;
}

}  // namespace samesink::postgres
