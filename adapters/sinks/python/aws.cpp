#include "adapters/sinks/python/aws.h"

#include <fmt/core.h>

#include "adapters/sinks/files_sink.h"
#include "adapters/sinks/python/hosted_server.h"

namespace samesink {
namespace python {
namespace {

constexpr int kMostShards = 100;

Needs aws_needs() {
  return {"aws",
          "moto",
          {"moto 5.1.22", "flask *", "flask-cors *"},
          {"moto[s3,dynamodb,sqs]==5.1.22", "flask==3.1.3", "flask-cors==6.0.5"}};
}

Json read_resources(const TomlTable& table) {
  Json streams = Json::object();
  if (const std::optional<TomlTable> shards = table.table("streams")) {
    for (const std::string& name : shards->keys()) {
      streams[name] = shards->integer(name, 1, kMostShards).value();
    }
  }
  return {{"buckets", table.strings("buckets")}, {"queues", table.strings("queues")}, {"streams", streams}};
}

class AwsSink final : public HostedServer {
 public:
  AwsSink(const SinkSpec& spec, const Installation& installation, SinkType& objects, const Json& resources,
          SinkContext context)
      : HostedServer(spec.name, installation, context) {
    host().call("create", resources);
    host().call("leave_out", {{"prefixes", context.tables_in_s3}});
    // The script copies the objects there, for each reading.
    context.workspace = context.scratch;
    context.follow = [](const std::filesystem::path& path) { return path; };
    objects_ = objects.open(context);
  }

  Snapshot snapshot() override {
    Snapshot snapshot = HostedServer::snapshot();
    Snapshot objects = objects_->snapshot();
    snapshot.tables.merge(objects.tables);
    snapshot.unreadable.merge(objects.unreadable);
    snapshot.not_compared.merge(objects.not_compared);
    return snapshot;
  }

  void publish(const std::string& place, const std::vector<Message>& messages) override {
    for (const Message& message : messages) {
      host().call("publish", {{"place", place}, {"key", message.key.value_or("")}}, message.value);
    }
  }

  void copy_objects(const std::string& prefix, const std::filesystem::path& folder) override {
    host().call("copy_objects", {{"prefix", prefix}, {"folder", folder}});
  }

  std::optional<std::chrono::nanoseconds> hidden_for() override {
    const Json time = host().call("hidden_for").result;
    return time.is_null() ? std::nullopt : std::optional(std::chrono::milliseconds(time.get<std::int64_t>()));
  }

  [[nodiscard]] Environment environment() const override {
    return aws_variables(fmt::format("http://127.0.0.1:{}", port()));
  }

 private:
  std::unique_ptr<Sink> objects_;
};

class AwsType final : public SinkType {
 public:
  AwsType(const std::string& name, const TomlTable& table)
      : SinkType(read_sink_spec(name, table, {"buckets", "queues", "streams", "by_name", "address"})),
        resources_(read_resources(table)),
        objects_(files_sink_for({.name = name, .path = "objects", .rules = spec().rules},
                                table.boolean("by_name").value_or(false))) {}

  [[nodiscard]] Traits traits() const override { return {.server = true, .takes_status = true, .cloud = true}; }
  [[nodiscard]] bool replaces_variable(const std::string& name) const override { return name.starts_with("AWS_"); }

  void start(const std::filesystem::path& scratch) override { installation_ = install(aws_needs(), scratch); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<AwsSink>(spec(), installation_, *objects_, resources_, context);
  }

 private:
  Json resources_;
  std::unique_ptr<SinkType> objects_;
  Installation installation_;
};

}  // namespace
}  // namespace python

Environment aws_variables(const std::string& endpoint) {
  return {{"AWS_ENDPOINT_URL", endpoint},
          {"AWS_REGION", "us-east-1"},
          {"AWS_DEFAULT_REGION", "us-east-1"},
          {"AWS_ACCESS_KEY_ID", "samesink"},
          {"AWS_SECRET_ACCESS_KEY", "samesink"},
          {"AWS_ALLOW_HTTP", "true"},
          {"AWS_EC2_METADATA_DISABLED", "true"},
          {"AWS_CONFIG_FILE", "/dev/null"},
          {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"},
          {"BOTO_CONFIG", "/dev/null"}};
}

std::unique_ptr<SinkType> read_aws_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<python::AwsType>(name, table);
}

std::string fetch_aws() { return python::fetch(python::aws_needs()); }

}  // namespace samesink
