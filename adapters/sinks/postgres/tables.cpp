#include "adapters/sinks/postgres/tables.h"

#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>
#include <cstdlib>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sinks/postgres/layout.h"
#include "adapters/sinks/postgres/sql_text.h"

namespace samesink::postgres {
namespace {

constexpr const char* kLargeObjectsTable = "pg_largeobject";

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

}  // namespace samesink::postgres
