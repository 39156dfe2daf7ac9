#include <map>

#include "adapters/sinks/sink.h"

namespace samesink {

using SinkReader = std::unique_ptr<SinkType>(const std::string& name, const TomlTable& table);

// Each is defined in its sink's own file.
SinkReader read_command_sink;
SinkReader read_delta_sink;
SinkReader read_duckdb_sink;
SinkReader read_files_sink;
SinkReader read_http_sink;
SinkReader read_postgres_sink;
SinkReader read_redis_sink;
SinkReader read_sqlite_sink;

std::unique_ptr<SinkType> read_sink(const std::string& name, const TomlTable& table) {
  const std::map<std::string, SinkReader*> readers = {
      {"command", read_command_sink}, {"delta", read_delta_sink},   {"duckdb", read_duckdb_sink},
      {"files", read_files_sink},     {"http", read_http_sink},     {"postgres", read_postgres_sink},
      {"redis", read_redis_sink},     {"sqlite", read_sqlite_sink},
  };
  std::vector<std::string> types;
  types.reserve(readers.size());
  for (const auto& reader : readers) {
    types.push_back(reader.first);
  }
  const std::optional<std::string> type = table.choice("type", types);
  if (!type) {
    table.fail("type", "is missing", "for example type = \"sqlite\"");
  }
  return readers.at(*type)(name, table);
}

}  // namespace samesink
