#include "adapters/sources/parquet.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <nlohmann/json.hpp>

#include "adapters/base/digest.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/digest_cache.h"
#include "adapters/sinks/duckdb_program.h"
#include "adapters/sinks/sql_text.h"
#include "adapters/sources/framing.h"

namespace samesink {
namespace {

struct ParquetColumn {
  std::string name;
  std::string type;       ///< As DuckDB spells it.
  std::string json_type;  ///< The same, with text in place of what JSON would round or respell.
};

struct ParquetLayout {
  std::vector<ParquetColumn> columns;
  /// Where pandas, Arrow and Spark keep time zones, categories and indexes. Values are DuckDB's spelling of bytes.
  std::vector<std::pair<std::string, std::string>> metadata;
};

// DuckDB reads milliseconds as microseconds, and writes milliseconds only if it is told to. It renames columns that
// differ only in case, and reads a decimal of more than 38 digits as a float: `altered` lists those.
constexpr std::string_view kDescribe = R"sql(
CREATE TABLE stored AS FROM parquet_schema('in.parquet');
CREATE TABLE described AS SELECT column_name AS name,
  CASE WHEN column_type = 'TIMESTAMP'
        AND column_name IN (SELECT name FROM stored WHERE converted_type = 'TIMESTAMP_MILLIS')
       THEN 'TIMESTAMP_MS' ELSE column_type END AS type, place
  FROM (SELECT *, row_number() OVER () AS place FROM (DESCRIBE FROM 'in.parquet'));
COPY (SELECT
  (SELECT list([name, type, regexp_replace(type, '\b(DECIMAL\(\d+,\d+\)|BLOB|JSON)($|[,)\[])', 'VARCHAR\2', 'g')]
               ORDER BY place) FROM described) AS columns,
  (SELECT coalesce(list([decode(key), coalesce(value::VARCHAR, '')] ORDER BY key), [])
   FROM (SELECT DISTINCT ON (key) key, value FROM parquet_kv_metadata('in.parquet'))) AS metadata
) TO 'layout' (FORMAT json);
COPY (SELECT name FROM described WHERE name NOT IN (SELECT name FROM stored)
      UNION ALL SELECT name FROM stored WHERE precision > 38) TO 'altered' (FORMAT csv, HEADER false);
)sql";

constexpr std::string_view kExportRows = R"sql(
CREATE VIEW original AS FROM 'in.parquet' LIMIT {limit};
COPY (SELECT {as_json} FROM original) TO 'rows' (FORMAT json);
COPY (SELECT DISTINCT name FROM (SELECT CASE {differences} END AS name FROM original POSITIONAL JOIN ({rows}) again)
      WHERE name IS NOT NULL) TO 'altered' (FORMAT csv, HEADER false);
)sql";

ParquetLayout layout_in(std::string_view text) {
  ParquetLayout layout;
  try {
    const auto line = nlohmann::json::parse(text.substr(0, text.find('\n')));
    for (const auto& column : line.at("columns")) {
      layout.columns.push_back({column.at(0), column.at(1), column.at(2)});
    }
    line.at("metadata").get_to(layout.metadata);
  } catch (const nlohmann::json::exception& error) {
    throw UserError(fmt::format("the line that gives the Parquet columns' types is malformed: {}", error.what()),
                    "restore the saved scenario's prefix as samesink wrote it");
  }
  return layout;
}

std::string for_each_column(const ParquetLayout& layout, std::string_view pattern, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(layout.columns.size());
  for (const ParquetColumn& column : layout.columns) {
    parts.push_back(fmt::format(fmt::runtime(pattern), fmt::arg("name", sql_name(column.name)),
                                fmt::arg("label", sql_string(column.name)), fmt::arg("type", column.type),
                                fmt::arg("json_type", column.json_type),
                                fmt::arg("json_label", sql_string(column.json_type))));
  }
  return join(parts, separator);
}

/// Selects the typed rows from the file `rows`.
std::string typed_rows(const ParquetLayout& layout, std::size_t longest_row) {
  return fmt::format(
      "SELECT {} FROM read_json('rows', format = 'newline_delimited', maximum_object_size = {}, columns = {{{}}})",
      for_each_column(layout, "CAST({name} AS {type}) AS {name}"),
      std::clamp(longest_row, std::size_t{1} << 20, kLargestRecord), for_each_column(layout, "{label}: {json_label}"));
}

/// A folder in which DuckDB works on files with our names, since it would read a glob or a partition into the user's.
class Conversion {
 public:
  explicit Conversion(const SourceSpec& spec)
      : spec_(spec), folder_(std::filesystem::temp_directory_path(), "samesink-parquet-") {}

  void write(const std::string& name, std::string_view bytes) const { write_file(folder_.path() / name, bytes); }

  [[nodiscard]] std::string read(const std::string& name) const {
    if (std::filesystem::file_size(folder_.path() / name) > kLargestSource) {
      spec_.table.fail("file",
                       fmt::format("names {}, whose rows take more than {} GiB", spec_.file, kLargestSource >> 30),
                       fmt::format("use the first ones only: {} = 10000", spec_.table.full_name("limit")));
    }
    return read_file(folder_.path() / name);
  }

  void run(std::string_view script, std::string_view verb) const {
    const ProgramResult result = run_duckdb_script(script, folder_.path());
    if (result.exit_code != 0) {
      throw UserError(Location{spec_.file},
                      fmt::format("duckdb cannot {} this Parquet file: {}", verb,
                                  trim(result.errors.substr(0, result.errors.find('\n')))),
                      "the file must be whole and not encrypted, and duckdb 1.1 or later");
    }
  }

  void refuse_altered_columns() const {
    if (const std::string names = read("altered"); !names.empty()) {
      throw UserError(
          Location{spec_.file},
          fmt::format("the Parquet column {} would not be delivered as it is: DuckDB changes its name or its values",
                      trim(names.substr(0, names.find('\n')))),
          "make the sample without it, or with a simpler type or a distinct name for it");
    }
  }

 private:
  const SourceSpec& spec_;
  TempDir folder_;
};

void refuse_text_settings(const SourceSpec& spec) {
  if (spec.mode == SourceMode::kLog) {
    spec.table.fail("mode", fmt::format(R"(is "log", but {} is Parquet, which cannot grow in place)", spec.file),
                    R"(use mode = "files" with a dir, which gains a Parquet file for each batch)");
  }
  for (const char* key : {"delimiter", "header_row", "data_row", "footer_rows", "comment", "records_at"}) {
    if (spec.table.has(key)) {
      spec.table.fail(key, "has no use in a Parquet file", "remove it");
    }
  }
}

/// DuckDB spells a byte that is not printable as \xNN.
std::string bytes_spelled(std::string_view text) {
  constexpr std::size_t kEscape = 4;
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = static_cast<unsigned char>(text[at]);
    if (text.substr(at).starts_with("\\x") && at + kEscape <= text.size()) {
      std::from_chars(text.data() + at + 2, text.data() + at + kEscape, byte, 16);
      at += kEscape - 1;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

bool is_parquet(const SourceSpec& spec, std::string_view bytes) {
  const bool has_magic = bytes.starts_with("PAR1") || bytes.starts_with("PARE");
  return (has_magic && bytes.find('\0') != std::string_view::npos) || format_extension(spec) == ".parquet";
}

std::string parquet_as_text(const SourceSpec& spec, std::string_view bytes) {
  refuse_text_settings(spec);
  const Conversion conversion(spec);
  conversion.write("in.parquet", bytes);
  conversion.run(kDescribe, "read");
  conversion.refuse_altered_columns();
  const std::string first_line = conversion.read("layout");
  const ParquetLayout layout = layout_in(first_line);
  conversion.run(
      fmt::format(
          kExportRows, fmt::arg("limit", spec.limit.value_or(kMostRecords + 1)),
          fmt::arg("as_json", for_each_column(layout, "CAST({name} AS {json_type}) AS {name}")),
          fmt::arg("differences",
                   for_each_column(layout, "WHEN original.{name} IS DISTINCT FROM again.{name} THEN {label}", " ")),
          fmt::arg("rows", typed_rows(layout, kLargestRecord))),
      "read");
  conversion.refuse_altered_columns();
  return first_line + conversion.read("rows");
}

std::string text_as_parquet(const SourceSpec& spec, const std::string& text) {
  // Trials deliver the same few batches again and again, and starting DuckDB costs more than most runs.
  static DigestCache<std::string> written;
  const Digest digest = digest_of(text);
  if (const std::shared_ptr<const std::string> file = written.find(digest)) {
    return *file;
  }
  const ParquetLayout layout = layout_in(text);
  std::vector<std::string> metadata;
  metadata.reserve(layout.metadata.size());
  for (const auto& [key, value] : layout.metadata) {
    metadata.push_back(fmt::format("{}: {}::BLOB", sql_string(key), sql_string(value)));
  }
  const Conversion conversion(spec);
  conversion.write("rows", std::string_view(text).substr(text.find('\n') + 1));
  conversion.run(fmt::format("COPY (FROM query({})) TO 'out.parquet' (FORMAT parquet{});",
                             sql_string(typed_rows(layout, text.size())),
                             metadata.empty() ? "" : fmt::format(", KV_METADATA {{{}}}", join(metadata, ", "))),
                 "write the rows of");
  std::string file = conversion.read("out.parquet");
  written.keep(digest, std::make_shared<const std::string>(file), file.size());
  return file;
}

ParquetFields::ParquetFields(std::string_view first_line) {
  for (const ParquetColumn& column : layout_in(first_line).columns) {
    types_[column.name] = column.type;
  }
}

std::optional<Fields> ParquetFields::of(std::string_view row) const {
  std::optional<Fields> fields = json_record_fields(row);
  if (!fields) {
    return fields;
  }
  for (auto& [name, value] : *fields) {
    const auto type = types_.find(name);
    if (value.kind != Value::Kind::kText || type == types_.end()) {
      continue;
    }
    if (type->second.starts_with("DECIMAL")) {
      value = Value::of_decimal(value.text);
    } else if (type->second == "BLOB") {
      value = {Value::Kind::kBytes, bytes_spelled(value.text)};
    } else if (type->second == "DOUBLE" || type->second == "FLOAT") {
      value = Value::of_float(std::strtod(value.text.c_str(), nullptr));
    }
  }
  return fields;
}

}  // namespace samesink
