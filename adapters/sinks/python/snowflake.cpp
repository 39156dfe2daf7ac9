#include "adapters/base/text.h"
#include "adapters/sinks/python/hosted_server.h"

namespace samesink {
namespace python {
namespace {

Needs snowflake_needs() {
  return {"snowflake",
          "fakesnow",
          {"fakesnow 0.12.1", "starlette *"},
          {"fakesnow[server]==0.12.1", "duckdb==2.0.1", "sqlglot==30.22.0", "snowflake-connector-python==4.8.1"}};
}

/// Names that were not quoted are compared in lower case, however the spec spells them.
SinkSpec in_either_case(SinkSpec spec) {
  for (std::vector<std::string>* globs : {&spec.rules.exclude, &spec.rules.ignore}) {
    for (const std::string& glob : std::vector(*globs)) {
      if (lower_case(glob) != glob) {
        globs->push_back(lower_case(glob));
      }
    }
  }
  return spec;
}

class SnowflakeSink final : public HostedServer {
 public:
  using HostedServer::HostedServer;

  std::optional<std::string> query(const std::string& sql, Table& rows) override {
    const Json answer = host().call("query", {{"sql", sql}}).result;
    if (answer.is_string()) {
      return answer.get<std::string>();
    }
    rows = table_from(answer);
    return std::nullopt;
  }

  [[nodiscard]] Environment environment() const override {
    return {{"SNOWFLAKE_HOST", "127.0.0.1"},
            {"SNOWFLAKE_PORT", std::to_string(port())},
            {"SNOWFLAKE_PROTOCOL", "http"},
            {"SNOWFLAKE_ACCOUNT", "samesink"},
            {"SNOWFLAKE_USER", "samesink"},
            {"SNOWFLAKE_PASSWORD", "samesink"},
            {"SNOWFLAKE_DATABASE", "SAMESINK"},
            {"SNOWFLAKE_SCHEMA", "PUBLIC"},
            // The connector would ask the clouds' metadata services where it runs.
            {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true"}};
  }
};

class SnowflakeType final : public SinkType {
 public:
  SnowflakeType(const std::string& name, const TomlTable& table)
      : SinkType(in_either_case(read_sink_spec(name, table, {"queries", "address"}))) {}

  [[nodiscard]] Traits traits() const override { return {.server = true, .sql = true, .takes_status = true}; }
  [[nodiscard]] bool replaces_variable(const std::string& name) const override {
    return name.starts_with("SNOWFLAKE_");
  }

  void start(const std::filesystem::path& scratch) override { installation_ = install(snowflake_needs(), scratch); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<SnowflakeSink>(spec().name, installation_, context);
  }

 private:
  Installation installation_;
};

}  // namespace
}  // namespace python

std::unique_ptr<SinkType> read_snowflake_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<python::SnowflakeType>(name, table);
}

std::string fetch_snowflake() { return python::fetch(python::snowflake_needs()); }

}  // namespace samesink
