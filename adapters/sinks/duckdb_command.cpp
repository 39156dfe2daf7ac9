// Each query leaves two CSV files: its columns' types, and its rows with every value cast to text. DuckDB's JSON
// output would round decimals and cannot spell NaN. A "v" before each value tells an empty text from a null.

#include "adapters/sinks/duckdb_command.h"

#include <fmt/core.h>

#include <charconv>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/duckdb_nested.h"
#include "adapters/sinks/duckdb_program.h"
#include "adapters/sinks/sql_text.h"
#include "adapters/sources/csv.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;
using Kind = Value::Kind;

constexpr std::string_view kSettings = R"(
SET max_expression_depth = 100000;
PRAGMA disable_checkpoint_on_shutdown;
)";

constexpr std::string_view kExport = R"(
COPY (SELECT 'v' || COLUMNS(*)::VARCHAR FROM query({0})) TO 'rows-{1}' (FORMAT csv, HEADER false);
COPY (SELECT column_name, column_type FROM (DESCRIBE FROM query({0}))) TO 'types-{1}' (FORMAT csv, HEADER false);
.print answered
)";

Kind kind_of_type(std::string_view type) {
  const auto mentions = [&](std::string_view word) { return type.find(word) != std::string_view::npos; };
  if (type.ends_with(']') || type.starts_with("STRUCT") || type.starts_with("MAP")) {
    // As JSON, the floats inside it get the tolerance.
    return mentions("DOUBLE") || mentions("FLOAT") ? Kind::kJson : Kind::kText;
  }
  if (type == "DOUBLE" || type == "FLOAT") {
    return Kind::kFloat;
  }
  if (type.starts_with("DECIMAL") || type.ends_with("INT") || type.ends_with("INTEGER")) {
    return Kind::kExact;
  }
  if (type == "JSON") {
    return Kind::kJson;
  }
  return type == "BOOLEAN" ? Kind::kBoolean : Kind::kText;
}

Value value_of(std::string_view cell, Kind kind) {
  if (cell.empty()) {
    return {Kind::kNull, {}};
  }
  cell.remove_prefix(1);
  double number = 0;
  if (kind == Kind::kFloat && std::from_chars(cell.data(), cell.data() + cell.size(), number).ec == std::errc{}) {
    return Value::of_float(number);
  }
  if (const std::optional<Value> json = kind == Kind::kJson ? json_value(cell) : std::nullopt;
      json && json->kind != Kind::kNull) {
    return *json;
  }
  return kind == Kind::kExact ? Value::of_decimal(std::string(cell)) : Value{kind, std::string(cell)};
}

Table read_export(const fs::path& folder, std::size_t index) {
  Table table;
  std::vector<Kind> kinds;
  std::vector<bool> unordered;
  const std::string types = read_file(folder / fmt::format("types-{}", index));
  for (CsvReader reader(types, ','); const CsvRow* column = reader.next();) {
    table.new_column(column->cells.at(0));
    kinds.push_back(kind_of_type(column->cells.at(1)));
    unordered.push_back(any_glob_matches({"MAP(*", "STRUCT(*"}, column->cells.at(1)));
  }
  const fs::path file = folder / fmt::format("rows-{}", index);
  require_sink_size(fs::file_size(file), "a table");
  const std::string text = read_file(file);
  Row cells(kinds.size());
  for (CsvReader reader(text, ','); const CsvRow* row = reader.next();) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string_view cell = row->cells.empty() ? std::string_view{} : row->cells.at(i);
      cells[i] = unordered[i] ? value_of(sorted_nested(cell), kinds[i]) : value_of(cell, kinds[i]);
    }
    table.add(cells);
  }
  return table;
}

/// DuckDB's reason for stopping, if the data or the query is to blame. Throws otherwise.
std::string refusal_of(const ProgramResult& result, const fs::path& folder) {
  std::string message(trim(result.errors.substr(0, result.errors.find("\n\n"))));
  const auto mentions = [&](std::string_view words) { return message.find(words) != std::string::npos; };
  if (result.exit_code != 1 || !mentions("Error") || mentions("No space left") || mentions("quota exceeded") ||
      mentions("Out of Memory")) {
    throw UserError(fmt::format("duckdb failed with exit code {}: {}", result.exit_code, message),
                    "it must be the DuckDB command, 1.1 or later, with room in the temporary folder");
  }
  const std::string prefix = folder.string() + "/";
  for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;) {
    message.erase(at, prefix.size());
  }
  return message;
}

bool has_parquet_footer(std::string_view bytes) {
  constexpr std::size_t kSmallestFile = 12;
  return bytes.size() >= kSmallestFile && (bytes.ends_with("PAR1") || bytes.ends_with("PARE"));
}

std::vector<Answer> run_duckdb(const DuckdbJob& job) {
  std::vector<Answer> answers;
  while (answers.size() < job.queries.size()) {
    std::string script = std::string(kSettings) + job.prelude;
    for (std::size_t i = answers.size(); i < job.queries.size(); ++i) {
      script += fmt::format(kExport, sql_string(job.queries[i]), i);
    }
    const ProgramResult result = run_duckdb_script(script, job.folder, job.database);
    for (std::size_t at = 0; (at = result.output.find("answered", at)) != std::string::npos; ++at) {
      answers.push_back({read_export(job.folder, answers.size())});
    }
    if (answers.size() < job.queries.size()) {
      answers.push_back({.error = refusal_of(result, job.folder)});
    }
  }
  return answers;
}

}  // namespace

std::vector<std::shared_ptr<const Answer>> AnswerCache::answer(DuckdbJob job, const std::vector<Digest>& keys) {
  std::vector<std::shared_ptr<const Answer>> answers;
  std::vector<std::size_t> asked;
  for (std::string& sql : std::exchange(job.queries, {})) {
    answers.push_back(known_.find(keys.at(answers.size())));
    if (!answers.back()) {
      job.queries.push_back(std::move(sql));
      asked.push_back(answers.size() - 1);
    }
  }
  std::vector<Answer> fresh = run_duckdb(job);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const std::size_t bytes = sizeof(Answer) + fresh[i].rows.bytes();
    answers[asked[i]] = std::make_shared<const Answer>(std::move(fresh[i]));
    known_.keep(keys[asked[i]], answers[asked[i]], bytes);
  }
  return answers;
}

std::vector<std::shared_ptr<const Answer>> read_parquet(const std::vector<std::string>& files, const fs::path& scratch,
                                                        AnswerCache& cache) {
  const TempDir folder(scratch, "parquet-");
  DuckdbJob job{.folder = folder.path()};
  std::vector<Digest> keys;
  for (const std::string& bytes : files) {
    if (has_parquet_footer(bytes)) {
      // Under a name of ours, since DuckDB would read a glob or a partition into the real one.
      const std::string name = fmt::format("{}.parquet", keys.size());
      write_file(job.folder / name, bytes);
      job.queries.push_back(fmt::format("FROM read_parquet('{}')", name));
      keys.push_back(digest_of(bytes));
    }
  }
  std::vector<std::shared_ptr<const Answer>> answers = cache.answer(job, keys);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!has_parquet_footer(files[i])) {
      answers.insert(answers.begin() + static_cast<std::ptrdiff_t>(i),
                     std::make_shared<Answer>(Answer{.error = "it is cut short: it has no Parquet footer"}));
    } else if (answers[i]->error.value_or("").find("at least one non-root column") != std::string::npos) {
      // What pyarrow and pandas write for an empty batch, whose columns they cannot know.
      answers[i] = std::make_shared<Answer>();
    }
  }
  return answers;
}

}  // namespace samesink
