#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/compare/projection.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/database_copy.h"
#include "adapters/sinks/recognise.h"
#include "adapters/sinks/sink.h"
#include "adapters/sinks/sql_text.h"
#include "adapters/sinks/sqlite_changes.h"
#include "adapters/sinks/sqlite_database.h"
#include "adapters/sinks/sqlite_recovery.h"
#include "adapters/sinks/sqlite_sink.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

void read_rows(SqliteDatabase::Statement rows, Table& table) {
  for (const std::string& name : rows.columns()) {
    table.new_column(name);
  }
  for (Row row; rows.next(row);) {
    table.add(row);
  }
}

Table read_table(SqliteDatabase& database, const std::string& name, const std::string& definition) {
  Table table;
  table.kind = Table::Kind::kRelation;
  read_rows(database.prepare(database.select_all(name)), table);
  const Row named = {Value::of_text(name)};
  for (const Row& column : database.run("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", named)) {
    table.key.push_back(column[0].text);
  }
  // A primary key that needs no index of its own is the rowid.
  if (table.key.size() == 1 && database.run("SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk'", named).empty()) {
    if (lower_case(definition).find("autoincrement") != std::string::npos) {
      table.generated = table.key;
    } else {
      table.maybe_generated = table.key.front();
    }
  }
  return table;
}

void require_understood(SqliteDatabase& database, const CompareRules& rules) {
  for (const Row& table : database.run("SELECT name FROM sqlite_master WHERE type = 'table'")) {
    if (!any_glob_matches(rules.exclude, table[0].text) && !database.understands(table[0].text)) {
      throw UserError(fmt::format("cannot read the table {}: {}", table[0].text, database.why_too_new()),
                      "give samesink a newer libsqlite3 (LD_LIBRARY_PATH), or leave the table out with exclude");
    }
  }
}

/// Such a table keeps an index of its text and not the text, so only its rows can be counted.
void note_if_contentless(SqliteDatabase& database, const std::string& name, const std::string& definition,
                         Snapshot& snapshot) {
  std::string packed = lower_case(definition);
  std::erase(packed, ' ');
  if (!any_glob_matches({"*usingfts*content=''*", "*usingfts*content=\"\"*"}, packed)) {
    return;
  }
  Table index;
  read_rows(database.prepare(database.select_all(name + (glob_matches("*usingfts5*", packed) ? "_data" : "_segdir"))),
            index);
  snapshot.not_compared["the text of the contentless FTS table " + name] = Projection(index, index.columns()).digest();
}

void read_tables(SqliteDatabase& database, const CompareRules& rules, Snapshot& snapshot) {
  if (const std::optional<std::string> damage = database.damage()) {
    snapshot.unreadable[""] = *damage;
    return;
  }
  require_understood(database, rules);
  // Shadow tables hold a virtual table's index, whose layout depends on the order of inserts. SQLite takes a
  // user's own content table for one too, but its name is not in the single quotes that FTS uses.
  for (const Row& table : database.run(R"(SELECT m.name, m.sql, l.type FROM sqlite_master m
                                          JOIN pragma_table_list l ON l.name = m.name AND l.schema = 'main'
                                          WHERE m.type = 'table' AND (l.type IN ('table', 'virtual') OR
                                            (m.name LIKE '%\_content' ESCAPE '\' AND m.sql NOT LIKE 'CREATE TABLE ''%'))
                                          AND m.name NOT LIKE 'sqlite\_%' ESCAPE '\')")) {
    const std::string& name = table[0].text;
    try {
      if (!any_glob_matches(rules.exclude, name)) {
        snapshot.tables[name] = read_table(database, name, table[1].text);
        note_if_contentless(database, name, table[1].text, snapshot);
      }
    } catch (const SqliteError& error) {
      snapshot.unreadable[name] = error.what();
    }
  }
}

class SqliteSink : public Sink {
 public:
  SqliteSink(const SinkSpec& spec, const SinkContext& context)
      : spec_(spec),
        file_(context.workspace / spec.path),
        scratch_(context.scratch),
        writable_(context.writable),
        files_(file_, spec.path),
        recovery_(files_) {}

  Snapshot snapshot() override {
    Snapshot snapshot;
    if (const auto error = with_copy([&](SqliteDatabase& database) { read_tables(database, spec_.rules, snapshot); })) {
      snapshot.unreadable[""] = *error;
    }
    return snapshot;
  }

  std::optional<std::string> query(const std::string& sql, Table& rows) override {
    return with_copy([&](SqliteDatabase& database) {
      SqliteDatabase::Statement statement = database.prepare(sql);
      if (!statement.reads_only() || statement.columns().empty()) {
        throw SqliteError(SQLITE_READONLY, "only a statement that reads rows is allowed");
      }
      read_rows(std::move(statement), rows);
    });
  }

  bool change(const TableChanges& changes) override {
    try {
      const fs::path file = writable_(file_);
      if (!fs::is_regular_file(file)) {
        throw SqliteError(SQLITE_ERROR, spec_.path + " does not exist");
      }
      for (const char* suffix : {kJournalSuffix, kWalSuffix, kShmSuffix}) {
        std::ignore = writable_(file.string() + suffix);
      }
      // Closing the connection rolls back whatever did not commit.
      SqliteDatabase database(file, SqliteDatabase::Use::kShared);
      database.run("BEGIN EXCLUSIVE");
      write_changes(database, changes);
      database.run("COMMIT");
      return true;
    } catch (const SqliteError& error) {
      if (error.code() == SQLITE_BUSY || error.code() == SQLITE_PROTOCOL) {
        return false;
      }
      throw UserError(fmt::format("cannot deliver into {}.{}: {}", spec_.name, changes.table, error.what()),
                      "pipeline.setup must create that table, with a column for each of the source's");
    }
  }

  void describe(Effect& effect) override {
    files_.describe(effect);
    if (effect.commits) {
      effect.label = spec_.name + ": COMMIT";
    }
  }

  bool set_clock(std::chrono::nanoseconds ahead) override {
    SqliteDatabase::set_clock(ahead);
    return true;
  }

  Recovery* recovery() override { return &recovery_; }

 private:
  /// Recovery writes, so it is done on a copy. Returns what SQLite refused, if anything.
  std::optional<std::string> with_copy(const std::function<void(SqliteDatabase&)>& read) const {
    const TempDir folder(scratch_, "copy-");
    if (std::optional<std::string> problem = copy_database(file_, {kJournalSuffix, kWalSuffix}, folder.path())) {
      return problem;
    }
    const fs::path copy = folder.path() / file_.filename();
    if (!fs::exists(copy)) {
      write_file(copy, "");
    }
    try {
      SqliteDatabase database(copy, SqliteDatabase::Use::kCopy);
      read(database);
      return std::nullopt;
    } catch (const SqliteError& error) {
      return error.what();
    }
  }

  const SinkSpec& spec_;
  fs::path file_;
  fs::path scratch_;
  decltype(SinkContext::writable) writable_;
  SqliteFiles files_;
  SqliteRecovery recovery_;
};

class SqliteType : public SinkType {
 public:
  using SinkType::SinkType;

  [[nodiscard]] Traits traits() const override { return {.sql = true, .accepts_rows = true}; }

  [[nodiscard]] bool owns(const std::string& file) const override { return SqliteFiles({}, spec().path).owns(file); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<SqliteSink>(spec(), context);
  }
};

}  // namespace

std::optional<std::string> find_sqlite_sink(const FoundFile& file) {
  return file.head.starts_with("SQLite format 3") ? std::optional(file.name) : std::nullopt;
}

std::unique_ptr<SinkType> sqlite_sink_for(SinkSpec spec) { return std::make_unique<SqliteType>(std::move(spec)); }

std::unique_ptr<SinkType> read_sqlite_sink(const std::string& name, const TomlTable& table) {
  return sqlite_sink_for(read_sink_spec(name, table, {"path", "queries"}));
}

}  // namespace samesink
