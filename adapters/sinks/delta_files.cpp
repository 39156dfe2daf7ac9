#include "adapters/sinks/delta_files.h"

#include <fmt/core.h>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/sinks/sql_text.h"

namespace samesink {
namespace {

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

}  // namespace

std::pair<std::string, Digest> stage_delta_files(const DeltaVersion& version, const std::filesystem::path& table,
                                                 const std::filesystem::path& folder) {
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

}  // namespace samesink
