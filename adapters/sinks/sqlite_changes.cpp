#include "adapters/sinks/sqlite_changes.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "adapters/base/text.h"
#include "adapters/sinks/sql_text.h"
#include "adapters/sources/source.h"

namespace samesink {
namespace {

class TableWriter {
 public:
  TableWriter(SqliteDatabase& database, const TableChanges& changes)
      : database_(database), changes_(changes), table_(sql_name(changes.table)) {
    const Row named = {Value::of_text(changes.table)};
    // A row must not slip past a trigger or an index that was passed over.
    if (!database.why_too_new().empty()) {
      for (const Row& part : database.run("SELECT name FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE", named)) {
        if (!database.understands(part[0].text)) {
          throw SqliteError(SQLITE_ERROR, database.why_too_new());
        }
      }
    }
    for (const Row& column : database.run("SELECT name, type FROM pragma_table_info(?)", named)) {
      columns_.emplace_back(column[0].text, column[0]);
      types_.emplace_back(column[0].text, column[1]);
    }
    if (columns_.empty()) {
      throw SqliteError(SQLITE_ERROR, "there is no such table");
    }
    stamp_ = changes.stamp.empty() ? Value{} : time_for(changes.stamp);
  }

  void write(TableChanges::Change change) {
    if (!changes_.stamp.empty()) {
      change.fields.emplace_back(changes_.stamp, stamp_);
    }
    std::vector<std::string> names;
    Row values;
    for (const auto& [name, value] : change.removes ? Fields{} : change.fields) {
      names.push_back(quoted(name));
      values.push_back(value);
    }
    if (changes_.key.empty() || !(change_by_key(change, names, values) || change.removes)) {
      // A table with a unique key turns a second copy away, as it would for the real producer.
      const std::string what = names.empty() ? "DEFAULT VALUES"
                                             : fmt::format("({}) VALUES ({}) ON CONFLICT DO NOTHING", join(names, ", "),
                                                           join(std::vector<std::string>(names.size(), "?"), ", "));
      run(fmt::format("INSERT INTO {} {}", table_, what), values);
    }
  }

 private:
  [[nodiscard]] std::string quoted(const std::string& name) const {
    const Value* column = find_field(columns_, name);
    if (column == nullptr) {
      throw SqliteError(SQLITE_ERROR, fmt::format("it has no column \"{}\"", name));
    }
    return sql_name(column->text);
  }

  /// Seconds since 1970 for a column of numbers, and otherwise text that sorts by time.
  Value time_for(const std::string& column) {
    std::ignore = quoted(column);
    const std::string type = lower_case(find_field(types_, column)->text);
    const char* now = "strftime('%Y-%m-%d %H:%M:%f', 'now')";
    now = any_glob_matches({"*real*", "*floa*", "*doub*"}, type) ? "(julianday('now') - 2440587.5) * 86400" : now;
    now = type.find("int") != std::string::npos ? "CAST(strftime('%s', 'now') AS INTEGER)" : now;
    return database_.run(fmt::format("SELECT {}", now)).at(0).at(0);
  }

  /// Returns whether there was a row with its key.
  bool change_by_key(const TableChanges::Change& change, const std::vector<std::string>& names, Row values) {
    std::vector<std::string> conditions;
    for (const std::string& column : changes_.key) {
      conditions.push_back(quoted(column) + " IS ?");
      const Value* value = find_field(change.fields, column);
      values.push_back(value == nullptr ? Value{Value::Kind::kNull, {}} : *value);
    }
    const std::string action = change.removes ? fmt::format("DELETE FROM {}", table_)
                                              : fmt::format("UPDATE {} SET {} = ?", table_, join(names, " = ?, "));
    run(fmt::format("{} WHERE {}", action, join(conditions, " AND ")), values);
    return database_.run("SELECT changes()").at(0).at(0).text != "0";
  }

  void run(const std::string& sql, Row& values) {
    if (!statements_.contains(sql)) {
      statements_.emplace(sql, database_.prepare(sql));
    }
    statements_.at(sql).bind(values);
    statements_.at(sql).next(values);
  }

  SqliteDatabase& database_;
  const TableChanges& changes_;
  std::string table_;
  Fields columns_;
  Fields types_;
  Value stamp_;
  std::map<std::string, SqliteDatabase::Statement> statements_;
};

}  // namespace

void write_changes(SqliteDatabase& database, const TableChanges& changes) {
  TableWriter writer(database, changes);
  for (const TableChanges::Change& change : changes.rows) {
    writer.write(change);
  }
}

}  // namespace samesink
