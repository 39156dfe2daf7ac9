#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "adapters/base/text.h"
#include "adapters/sinks/recognise.h"
#include "adapters/sinks/sink.h"

namespace samesink {

using SinkReader = std::unique_ptr<SinkType>(const std::string& name, const TomlTable& table);
/// The `path` of the sink that a file shows to be there, if the file is in the type's own format.
using SinkFinder = std::optional<std::string>(const FoundFile& file);

using SinkFetcher = std::string();

// Each is defined in its sink's own file.
SinkReader read_aws_sink;
SinkReader read_command_sink;
SinkReader read_delta_sink;
SinkReader read_duckdb_sink;
SinkReader read_files_sink;
SinkReader read_http_sink;
SinkReader read_hudi_sink;
SinkReader read_iceberg_sink;
SinkReader read_kafka_sink;
SinkReader read_mysql_sink;
SinkReader read_postgres_sink;
SinkReader read_redis_sink;
SinkReader read_snowflake_sink;
SinkReader read_sqlite_sink;
SinkFinder find_delta_sink;
SinkFinder find_duckdb_sink;
SinkFinder find_hudi_sink;
SinkFinder find_iceberg_sink;
SinkFinder find_sqlite_sink;
SinkFetcher fetch_aws;
SinkFetcher fetch_delta;
SinkFetcher fetch_duckdb;
SinkFetcher fetch_hudi;
SinkFetcher fetch_iceberg;
SinkFetcher fetch_kafka;
SinkFetcher fetch_snowflake;

namespace {

struct Registration {
  const char* type;
  SinkReader* read;
  SinkFinder* find = nullptr;
  SinkFetcher* fetch = nullptr;
};

constexpr std::array kRegistrations = {
    Registration{"aws", read_aws_sink, nullptr, fetch_aws},
    Registration{"command", read_command_sink},
    Registration{"delta", read_delta_sink, find_delta_sink, fetch_delta},
    Registration{"duckdb", read_duckdb_sink, find_duckdb_sink, fetch_duckdb},
    Registration{"files", read_files_sink},
    Registration{"http", read_http_sink},
    Registration{"hudi", read_hudi_sink, find_hudi_sink, fetch_hudi},
    Registration{"iceberg", read_iceberg_sink, find_iceberg_sink, fetch_iceberg},
    Registration{"kafka", read_kafka_sink, nullptr, fetch_kafka},
    Registration{"mysql", read_mysql_sink},
    Registration{"postgres", read_postgres_sink},
    Registration{"redis", read_redis_sink},
    Registration{"snowflake", read_snowflake_sink, nullptr, fetch_snowflake},
    Registration{"sqlite", read_sqlite_sink, find_sqlite_sink},
};

}  // namespace

std::unique_ptr<SinkType> read_sink(const std::string& name, const TomlTable& table) {
  std::vector<std::string> types(kRegistrations.size());
  std::ranges::transform(kRegistrations, types.begin(), &Registration::type);
  const std::optional<std::string> type = table.choice("type", types);
  if (!type) {
    table.fail("type", "is missing", "for example type = \"sqlite\"");
  }
  return kRegistrations.at(std::ranges::find(types, *type) - types.begin()).read(name, table);
}

std::string fetch_for_sink(const std::string& type) {
  std::vector<std::string> types;
  for (const Registration& registration : kRegistrations) {
    if (registration.fetch != nullptr && types.emplace_back(registration.type) == lower_case(type)) {
      return registration.fetch();
    }
  }
  throw UserError(fmt::format("there is nothing to fetch for \"{}\"", type), suggest(type, types));
}

std::optional<FoundSink> recognise_sink(const FoundFile& file) {
  for (const Registration& registration : kRegistrations) {
    if (const auto path = registration.find != nullptr ? registration.find(file) : std::nullopt) {
      return FoundSink{registration.type, *path};
    }
  }
  return std::nullopt;
}

}  // namespace samesink
