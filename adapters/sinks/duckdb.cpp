#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/database_copy.h"
#include "adapters/sinks/duckdb_command.h"
#include "adapters/sinks/duckdb_program.h"
#include "adapters/sinks/recognise.h"
#include "adapters/sinks/sink.h"
#include "adapters/sinks/sql_text.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

/// The write-ahead log, and the files that stand in for it during a checkpoint or a recovery.
std::vector<std::string> log_suffixes() { return {".wal", ".wal.checkpoint", ".wal.recovery"}; }

constexpr const char* kListColumns = R"(
SELECT t.schema_name, t.table_name, c.column_name,
       EXISTS (FROM duckdb_constraints() k WHERE k.database_oid = t.database_oid AND k.table_oid = t.table_oid
               AND k.constraint_type = 'PRIMARY KEY' AND list_contains(k.constraint_column_names, c.column_name)),
       contains(c.column_default, 'nextval('), t.database_name
FROM duckdb_tables() t JOIN duckdb_columns() c USING (database_oid, table_oid)
WHERE t.database_name = current_database() ORDER BY 1, 2, c.column_index)";

/// A private copy of the database, since opening it replays its log.
class Copy {
 public:
  Copy(const fs::path& file, const fs::path& scratch)
      : folder_(scratch, "duckdb-"),
        problem_(copy_database(file, log_suffixes(), folder_.path())),
        database_(fs::exists(folder_.path() / file.filename()) ? file.filename() : "") {}

  [[nodiscard]] bool exists() const { return problem_ || !database_.empty(); }

  /// Of its bytes, which the first question changes.
  [[nodiscard]] Digest digest() const {
    Hasher hasher;
    for (const std::string& suffix : log_suffixes()) {
      hasher.add(try_read_file(folder_.path() / (database_ + suffix)).value_or(""));
    }
    return hasher.add(database_).add(try_read_file(folder_.path() / database_).value_or("")).digest();
  }

  /// `cache` holds answers by the query and `content`.
  [[nodiscard]] std::vector<std::shared_ptr<const Answer>> ask(const std::vector<std::string>& queries,
                                                               AnswerCache& cache, const Digest& content) const {
    if (problem_) {
      return {queries.size(), std::make_shared<Answer>(Answer{.error = problem_})};
    }
    DuckdbJob job{.folder = folder_.path(), .database = database_, .queries = queries};
    std::vector<Digest> keys;
    keys.reserve(queries.size());
    for (const std::string& sql : queries) {
      keys.push_back(Hasher().add(content).add(sql).digest());
    }
    return cache.answer(job, keys);
  }

 private:
  TempDir folder_;
  std::optional<std::string> problem_;
  std::string database_;
};

class DuckdbSink : public Sink {
 public:
  DuckdbSink(const SinkSpec& spec, const SinkContext& context, AnswerCache& cache)
      : spec_(spec), file_(context.workspace / spec.path), scratch_(context.scratch), cache_(cache) {}

  Snapshot snapshot() override {
    Snapshot snapshot;
    const Copy copy(file_, scratch_);
    if (!copy.exists()) {
      return snapshot;
    }
    const Digest content = copy.digest();
    const std::shared_ptr<const Answer> columns = copy.ask({kListColumns}, cache_, content).front();
    if (columns->error) {
      return {.unreadable = {{"", *columns->error}}};
    }
    std::vector<std::string> names;
    std::vector<std::string> queries;
    for (std::size_t i = 0; i < columns->rows.size(); ++i) {
      const Row column = columns->rows.row(i);
      const std::string name = (column[0].text == "main" ? "" : column[0].text + ".") + column[1].text;
      if (any_glob_matches(spec_.rules.exclude, name)) {
        continue;
      }
      if (!snapshot.tables.contains(name)) {
        names.push_back(name);
        queries.push_back("FROM " + sql_name(column[5].text) + "." + sql_name(column[0].text) + "." +
                          sql_name(column[1].text));
      }
      add_column(column, snapshot.tables[name]);
    }
    const std::vector<std::shared_ptr<const Answer>> answers = copy.ask(queries, cache_, content);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (answers[i]->error) {
        snapshot.unreadable[names[i]] = *answers[i]->error;
      }
      snapshot.tables[names[i]].add_all(answers[i]->rows);
    }
    return snapshot;
  }

  std::optional<std::string> query(const std::string& sql, Table& rows) override {
    // A query may read other files, which the database's bytes say nothing of.
    AnswerCache unshared;
    const std::shared_ptr<const Answer> answer = Copy(file_, scratch_).ask({sql}, unshared, {}).front();
    rows.add_all(answer->rows);
    return answer->error;
  }

 private:
  static void add_column(const Row& column, Table& table) {
    table.kind = Table::Kind::kRelation;
    if (column[3].text == "true") {
      table.key.push_back(column[2].text);
    }
    if (column[4].text == "true") {
      table.generated.push_back(column[2].text);
    }
  }

  const SinkSpec& spec_;
  fs::path file_;
  fs::path scratch_;
  AnswerCache& cache_;
};

class DuckdbType : public SinkType {
 public:
  using SinkType::SinkType;

  [[nodiscard]] Traits traits() const override { return {.sql = true}; }

  [[nodiscard]] bool owns(const std::string& file) const override {
    return file == spec().path ||
           std::ranges::any_of(log_suffixes(), [&](const std::string& suffix) { return file == spec().path + suffix; });
  }

  void start(const fs::path& /*scratch*/) override { std::ignore = find_duckdb(); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<DuckdbSink>(spec(), context, cache_);
  }

 private:
  AnswerCache cache_;
};

}  // namespace

std::optional<std::string> find_duckdb_sink(const FoundFile& file) {
  constexpr std::size_t kChecksumSize = 8;
  const bool has_magic = file.head.find("DUCK", kChecksumSize) == kChecksumSize;
  return has_magic ? std::optional(file.name) : std::nullopt;
}

std::unique_ptr<SinkType> read_duckdb_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<DuckdbType>(read_sink_spec(name, table, {"path", "queries"}));
}

}  // namespace samesink
