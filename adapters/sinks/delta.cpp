#include <fmt/core.h>

#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/delta_files.h"
#include "adapters/sinks/delta_log.h"
#include "adapters/sinks/duckdb_program.h"
#include "adapters/sinks/python/lake.h"
#include "adapters/sinks/recognise.h"
#include "adapters/sinks/sink.h"
#include "adapters/sinks/sql_text.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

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
    return ask_duckdb(cache_, folder.path(), name_, stage_delta_files(version, root_, folder.path()), sql, rows);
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
