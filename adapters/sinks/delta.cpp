#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/delta_log.h"
#include "adapters/sinks/python/lake.h"
#include "adapters/sinks/recognise.h"
#include "adapters/sinks/sink.h"
#include "adapters/sinks/sql_text.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

/// `expression` as the DuckDB type of a Delta column. Nested columns keep the type that their files give them.
std::string typed(const std::string& expression, const DeltaColumn& column) {
  const std::map<std::string, std::string> types = {
      {"string", "VARCHAR"}, {"long", "BIGINT"}, {"integer", "INTEGER"},       {"short", "SMALLINT"},
      {"byte", "TINYINT"},   {"float", "FLOAT"}, {"double", "DOUBLE"},         {"boolean", "BOOLEAN"},
      {"binary", "BLOB"},    {"date", "DATE"},   {"timestamp", "TIMESTAMPTZ"}, {"timestamp_ntz", "TIMESTAMP"}};
  if (types.contains(column.type)) {
    return fmt::format("{}::{}", expression, types.at(column.type));
  }
  const bool is_decimal =
      glob_matches("decimal(*)", column.type) &&
      column.type.find_first_not_of("0123456789, ", column.type.find('(') + 1) == column.type.size() - 1;
  return is_decimal ? fmt::format("{}::{}", expression, column.type) : expression;
}

/// The SELECT that gives the version's rows, and a digest of them that no file's name enters.
/// Copies the data files into `folder`, under names in which DuckDB can see no glob and no partition.
std::pair<std::string, Digest> stage(const DeltaVersion& version, const fs::path& table, const fs::path& folder) {
  std::map<Partition, std::vector<std::string>> partitions;
  Digest content;
  std::size_t total = 0;
  std::size_t count = 0;
  for (const auto& [path, partition] : version.files) {
    const std::string bytes = read_delta_file(table / path);
    require_sink_size(total += bytes.size(), table.filename().string());
    const std::string name = fmt::format("{}.parquet", count++);
    write_file(folder / name, bytes);
    partitions[partition].push_back(sql_string(name));
    Hasher file;
    for (const auto& [column, value] : partition) {
      file.add(column).add(value.value_or(""));
    }
    content += file.add(bytes).digest();
  }

  // A first branch with no rows supplies the columns that older files lack.
  std::vector<std::string> nulls;
  std::vector<std::string> columns;
  for (const DeltaColumn& column : version.columns) {
    nulls.push_back(fmt::format("{} AS {}", typed("NULL", column), sql_name(column.name)));
    columns.push_back(fmt::format("{} AS {}", typed(sql_name(column.name), column), sql_name(column.name)));
  }
  const std::string empty = fmt::format("SELECT {} WHERE false", join(nulls, ", "));
  std::vector<std::string> selects;
  for (const auto& [partition, files] : partitions) {
    std::vector<std::string> cells = columns;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const DeltaColumn& column = version.columns[i];
      if (const auto value = partition.find(column.name); value != partition.end()) {
        cells[i] = typed(value->second ? sql_string(*value->second) : "NULL", column);
      }
    }
    selects.push_back(fmt::format("SELECT {} FROM ({} UNION ALL BY NAME FROM read_parquet([{}], union_by_name = true))",
                                  join(cells, ", "), empty, join(files, ", ")));
  }
  selects.insert(selects.begin(), empty);
  return {join(selects, " UNION ALL "), Hasher().add(empty).add(content).digest()};
}

python::Needs delta_needs() {
  return {"delta", "delta-rs", {"deltalake 1.[5-9].*", "pyarrow *"}, {"deltalake[pyarrow]==1.7.0"}};
}

/// Queries are in DuckDB's SQL, whoever reads the table.
std::optional<std::string> ask_duckdb(AnswerCache& cache, const fs::path& folder, const std::string& table,
                                      const std::pair<std::string, Digest>& staged, const std::string& sql,
                                      Table& rows) {
  const DuckdbJob job{.folder = folder,
                      .prelude = fmt::format("CREATE VIEW {} AS {};", sql_name(table), staged.first),
                      .queries = {sql}};
  const auto answer = cache.answer(job, {Hasher().add(staged.second).add(sql).digest()}).front();
  rows.add_all(answer->rows);
  return answer->error;
}

class DeltaRsSink : public python::LakeSink {
 public:
  DeltaRsSink(const SinkSpec& spec, const python::Installation& installation, const SinkContext& context,
              AnswerCache& cache)
      : LakeSink(spec, installation, context),
        name_(python::table_name(spec)),
        scratch_(context.scratch),
        cache_(cache) {}

  std::optional<std::string> query(const std::string& sql, Table& rows) override {
    const TempDir folder(scratch_, "delta-");
    const fs::path file = folder.path() / "rows.parquet";
    if (const python::Json error = ask("export", {{"file", file}}); error.is_string()) {
      return error.get<std::string>();
    }
    return ask_duckdb(cache_, folder.path(), name_, {"FROM 'rows.parquet'", digest_of(read_file(file))}, sql, rows);
  }

 private:
  std::string name_;
  fs::path scratch_;
  AnswerCache& cache_;
};

/// For a table on disk where there is no delta-rs: such a spec needs only the `duckdb` command.
class DeltaSink : public Sink {
 public:
  DeltaSink(const SinkSpec& spec, const SinkContext& context, AnswerCache& cache)
      : root_(context.workspace / spec.path),
        name_(python::table_name(spec)),
        scratch_(context.scratch),
        cache_(cache) {}

  Snapshot snapshot() override {
    Snapshot snapshot;
    try {
      if (const std::optional<DeltaVersion> version = read_delta_log(root_, scratch_, cache_)) {
        Table& table = snapshot.tables[name_];
        table.kind = Table::Kind::kRelation;
        for (const DeltaColumn& column : version->columns) {
          if (column.is_identity) {
            table.generated.push_back(column.name);
          }
        }
        if (const std::optional<std::string> error = ask(*version, "FROM " + sql_name(name_), table)) {
          throw DamagedDelta(*error);
        }
      }
    } catch (const DamagedDelta& damage) {
      return {.unreadable = {{name_, damage.what()}}};
    }
    return snapshot;
  }

  std::optional<std::string> query(const std::string& sql, Table& rows) override {
    try {
      const std::optional<DeltaVersion> version = read_delta_log(root_, scratch_, cache_);
      return version ? ask(*version, sql, rows) : "there is no Delta table yet";
    } catch (const DamagedDelta& damage) {
      return damage.what();
    }
  }

 private:
  std::optional<std::string> ask(const DeltaVersion& version, const std::string& sql, Table& rows) const {
    const TempDir folder(scratch_, "delta-");
    return ask_duckdb(cache_, folder.path(), name_, stage(version, root_, folder.path()), sql, rows);
  }

  fs::path root_;
  std::string name_;
  fs::path scratch_;
  AnswerCache& cache_;
};

class DeltaType : public SinkType {
 public:
  using SinkType::SinkType;

  [[nodiscard]] Traits traits() const override { return {.sql = true}; }

  void start(const fs::path& scratch) override {
    if (!spec().objects.empty() || python::find_python(delta_needs())) {
      delta_rs_ = python::install(delta_needs(), scratch);
    } else {
      std::ignore = find_duckdb();
    }
  }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    if (delta_rs_) {
      return std::make_unique<DeltaRsSink>(spec(), *delta_rs_, context, cache_);
    }
    return std::make_unique<DeltaSink>(spec(), context, cache_);
  }

 private:
  AnswerCache cache_;
  std::optional<python::Installation> delta_rs_;
};

}  // namespace

std::optional<std::string> find_delta_sink(const FoundFile& file) {
  const std::size_t log = file.name.find("/_delta_log/");
  return log != std::string::npos ? std::optional(file.name.substr(0, log)) : std::nullopt;
}

std::unique_ptr<SinkType> read_delta_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<DeltaType>(read_sink_spec(name, table, {"path", "queries"}, true));
}

std::string fetch_delta() { return python::fetch(delta_needs()); }

}  // namespace samesink
