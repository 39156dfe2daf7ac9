#include "adapters/sinks/postgres/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <cstdlib>
#include <span>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sinks/postgres/sql_text.h"

namespace samesink::postgres {
namespace {

constexpr const char* kLargeObjectsTable = "pg_largeobject";

// One row for each column of each table.
constexpr const char* kColumns = R"(
SELECT CASE nspname WHEN 'public' THEN relname::text ELSE nspname || '.' || relname END,
  format('%I.%I', nspname, relname), relkind = 'p', attname,
  attnum = ANY ((SELECT indkey FROM pg_index WHERE indrelid = c.oid AND indisprimary)::int2[]),
  attidentity <> '' OR (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum)
                       LIKE '%nextval(%',
  CASE WHEN attidentity <> '' OR atthasdef THEN pg_get_serial_sequence(c.oid::regclass::text, attname) END,
  (SELECT typcategory FROM pg_type WHERE oid = atttypid), format_type(atttypid, NULL)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'm') AND relispopulated AND NOT relispartition AND relpersistence <> 't'
ORDER BY c.oid, attnum)";

// An id from 16384 up may be of the server's choosing, and then differs from trial to trial.
constexpr const char* kLargeObjects = R"(
SELECT oid, oid < 16384, format('%s bytes with hash %s', length(bytes), left(encode(sha256(bytes), 'hex'), 32))
FROM pg_largeobject_metadata, lo_get(oid) bytes)";

// Each row is a name for `Snapshot::not_compared` and one fact about it, or else a foreign table that takes writes.
constexpr const char* kNotCompared = R"(
SELECT 'the roles', ROW(rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolconfig)::text
FROM pg_roles WHERE oid >= 16384
UNION ALL SELECT 'the roles', ROW(roleid::regrole, member::regrole, admin_option)::text FROM pg_auth_members
WHERE greatest(roleid, member) >= 16384
UNION ALL SELECT 'the grants', ROW(oid::regclass, relacl)::text FROM pg_class WHERE oid >= 16384 AND relacl IS NOT NULL
UNION ALL SELECT 'the grants', ROW(nspname, nspacl)::text FROM pg_namespace WHERE oid >= 16384 AND nspacl IS NOT NULL
UNION ALL SELECT NULL, ftrelid::regclass::text FROM pg_foreign_table WHERE pg_relation_is_updatable(ftrelid, false) > 0
)";

/// What each holds, by its id.
using LargeObjects = std::map<std::string, Value>;

struct Column {
  std::string name;
  bool in_key = false;
  bool generated = false;
  std::string sequence;  ///< Its own, if it has one.
  bool is_text = false;
  bool is_array = false;
  std::string type;
};

struct Layout {
  std::string quoted_name;
  bool partitioned = false;
  std::vector<Column> columns;
};

std::map<std::string, Layout> read_layouts(Connection& connection) {
  std::map<std::string, Layout> layouts;
  for (const Result::Row& row : connection.run(kColumns).rows) {
    Layout& layout = layouts[*row[0]];
    layout.quoted_name = *row[1];
    layout.partitioned = row[2] == "t";
    if (row[3]) {
      layout.columns.push_back(
          {*row[3], row[4] == "t", row[5] == "t", row[6].value_or(""), row[7] == "S", row[7] == "A", *row[8]});
    }
  }
  return layouts;
}

/// The ids of built-in types, which never change.
enum Type : std::uint32_t {
  kBool = 16,
  kBytea = 17,
  kInt8 = 20,
  kInt2 = 21,
  kInt4 = 23,
  kOid = 26,
  kJson = 114,
  kFloat4 = 700,
  kFloat8 = 701,
  kFloat4Array = 1021,
  kFloat8Array = 1022,
  kNumeric = 1700,
  kJsonb = 3802,
};

Value value_of(const std::string& text, std::uint32_t type) {
  using Kind = Value::Kind;
  switch (type) {
    case kBool:
      return {Kind::kBoolean, text == "t" ? "true" : "false"};
    case kBytea:
      return {Kind::kBytes, boost::algorithm::unhex(text.substr(2))};
    case kInt2:
    case kInt4:
    case kInt8:
    case kNumeric:
      return Value::of_decimal(text);
    case kFloat4:
    case kFloat8:
      return Value::of_float(std::strtod(text.c_str(), nullptr));
    case kFloat4Array:
    case kFloat8Array:
      return {Kind::kJson, text};  // So that the floats inside get the tolerance.
    case kJson:
    case kJsonb: {
      const Value value = json_value(text).value_or(Value::of_text(text));
      return value.kind == Kind::kNull ? Value{Kind::kJson, "null"} : value;
    }
    default:
      return Value::of_text(text);
  }
}

void add_rows(const Result& page, Table& table, const LargeObjects& objects = {}) {
  for (std::size_t i = table.columns().size(); i < page.columns.size(); ++i) {
    // A query may give two columns one name.
    for (std::string name = page.columns[i].name; table.column(name) != i;) {
      name += fmt::format("_{}", i + 1);
    }
  }
  Row cells(page.columns.size());
  for (const Result::Row& row : page.rows) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      cells[i] = row[i] ? value_of(*row[i], page.columns[i].type) : Value{Value::Kind::kNull, {}};
      if (const auto object = objects.find(cells[i].text); page.columns[i].type == kOid && object != objects.end()) {
        cells[i] = object->second;
      }
    }
    table.add(cells);
  }
}

bool never_drew_an_id(Connection& connection, const Column& column) {
  return !column.sequence.empty() && connection.value("SELECT is_called FROM " + column.sequence) == "f";
}

Table read_table(Connection& connection, const Layout& layout, const LargeObjects& objects) {
  Table table;
  table.kind = Table::Kind::kRelation;
  for (const Column& column : layout.columns) {
    if (column.in_key) {
      table.key.push_back(column.name);
    }
    if (column.generated && !never_drew_an_id(connection, column)) {
      table.generated.push_back(column.name);
    }
  }
  connection.transaction("BEGIN READ ONLY", [&] {
    connection.read_pages(fmt::format("TABLE {}{}", layout.partitioned ? "" : "ONLY ", layout.quoted_name),
                          [&](const Result& page) { add_rows(page, table, objects); });
  });
  return table;
}

LargeObjects add_large_objects(Connection& connection, Snapshot& snapshot) {
  LargeObjects objects;
  for (const Result::Row& row : connection.run(kLargeObjects).rows) {
    const Value& content = objects[*row[0]] = Value::of_text("a large object of " + *row[2]);
    const Value id = row[1] == "t" ? Value::of_decimal(*row[0]) : Value{Value::Kind::kNull, {}};
    snapshot.tables[kLargeObjectsTable].add(Fields{{"oid", id}, {"content", content}});
  }
  return objects;
}

void note_not_compared(Connection& connection, const std::vector<std::string>& exclude, Snapshot& snapshot) {
  for (const Result::Row& row : connection.run(kNotCompared).rows) {
    if (row[0]) {
      snapshot.not_compared[*row[0]] += digest_of(*row[1]);
    } else if (!any_glob_matches(exclude, *row[1])) {
      snapshot.warnings.push_back(
          fmt::format("the foreign table {} is not compared, and what is written to it is not undone", *row[1]));
    }
  }
}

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

Snapshot read_tables(Connection& connection, const std::vector<std::string>& exclude) {
  Snapshot snapshot;
  note_not_compared(connection, exclude, snapshot);
  const LargeObjects objects =
      any_glob_matches(exclude, kLargeObjectsTable) ? LargeObjects() : add_large_objects(connection, snapshot);
  for (const auto& [name, layout] : read_layouts(connection)) {
    try {
      if (!any_glob_matches(exclude, name)) {
        snapshot.tables.emplace(name, read_table(connection, layout, objects));
      }
    } catch (const SqlError& error) {
      snapshot.unreadable[name] = error.what();
    }
  }
  return snapshot;
}

std::optional<std::string> run_query(Connection& connection, const std::string& sql, Table& rows) {
  // A second statement could end the read-only transaction.
  if (read_sql(sql).verbs.size() != 1) {
    return "a query must be exactly one statement";
  }
  std::optional<std::string> refusal;
  try {
    connection.run("BEGIN READ ONLY");
    add_rows(connection.run(sql), rows);
  } catch (const SqlError& error) {
    refusal = error.what();
  }
  connection.run("ROLLBACK");
  return refusal;
}

bool change_rows(Connection& connection, const TableChanges& changes) {
  try {
    connection.run("BEGIN; SET LOCAL lock_timeout = 1");
    write_changes(connection, changes);
    connection.run(changes.stays_open ? "SELECT" : "COMMIT");
  } catch (const SqlError& error) {
    connection.run("ROLLBACK");
    if (error.is_lock_timeout()) {
      return false;
    }
    throw UserError(fmt::format("cannot deliver into {}: {}", changes.table, error.what()),
                    "the table must take every record of the source, repeated ones too");
  }
  return true;
}

}  // namespace samesink::postgres
