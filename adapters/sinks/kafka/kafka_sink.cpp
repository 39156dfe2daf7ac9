#include <fmt/core.h>

#include "adapters/relay/variable.h"
#include "adapters/sinks/kafka/proxy.h"
#include "adapters/sinks/kafka/rows.h"
#include "adapters/sinks/sink.h"

namespace samesink {
namespace kafka {
namespace {

constexpr std::int64_t kMostPartitions = 100;

struct Settings {
  std::string variable;
  Topics topics;
  std::vector<std::string> compacted;
  Installation installation;
};

class KafkaSink final : public Sink {
 public:
  KafkaSink(const std::string& name, const Settings& settings, const SinkContext& context)
      : label_{name, {}}, settings_(settings), listener_(*context.gate, [this](Caller& caller) { serve(caller); }) {
    cluster_.emplace(settings.installation, context, port(), settings.topics);
    is_up_ = true;
  }

  Snapshot snapshot() override {
    Snapshot snapshot = snapshot_of(contents().read(), settings_.compacted);
    snapshot.warnings = listener_.warnings();
    return snapshot;
  }

  void publish(const std::string& topic, const std::vector<Message>& messages) override {
    contents().publish(topic, messages);
  }

  Environment environment() const override { return {{settings_.variable, fmt::format("127.0.0.1:{}", port())}}; }
  std::uint16_t port() const override { return listener_.port(); }

  void quiesce() override {
    require_alive();
    listener_.close_connections();
    cluster_->members.forget();
    cluster_->contents.disown();
  }

  std::shared_ptr<const SinkState> capture(bool /*mid_run*/) override { return contents().capture(); }
  void restore(const SinkState& state) override { contents().restore(state); }

  bool set_clock(std::chrono::nanoseconds ahead) override {
    cluster_->contents.set_clock(ahead);
    return true;
  }

  void require_alive() const override {
    cluster_->broker.require_alive();
    listener_.rethrow_failure();
  }

  bool has_members() const override { return cluster_->members.any(); }
  void rebalance() override { cluster_->members.remove_all(); }

  bool has_work_under_way() const override {
    return cluster_->members.any_joining() || cluster_->contents.has_live_transaction();
  }

 private:
  Contents& contents() {
    require_alive();
    return cluster_->contents;
  }

  void serve(Caller& caller) {
    if (is_up_) {
      serve_connection(caller, *cluster_, label_);
    }
  }

  Labeller label_;
  const Settings& settings_;
  std::optional<Cluster> cluster_;  ///< Made after the listener, whose port it advertises.
  std::atomic<bool> is_up_ = false;
  Listener listener_;
};

class KafkaType final : public SinkType {
 public:
  KafkaType(const std::string& name, const TomlTable& table)
      : SinkType(read_sink_spec(name, table, {"env", "address", "topics", "compacted"})),
        settings_{.variable = read_url_variable(table, "KAFKA_BOOTSTRAP_SERVERS"),
                  .compacted = table.strings("compacted")} {
    if (table.has("topics") && !table.holds_table("topics")) {
      table.fail("topics", "must give each topic its number of partitions", "for example topics = { orders = 2 }");
    }
    const std::optional<TomlTable> topics = table.table("topics");
    for (const std::string& topic : topics ? topics->keys() : std::vector<std::string>{}) {
      if (topics->holds_table(topic)) {
        topics->fail(topic, "must be a number of partitions", R"(quote a name with dots: { "shop.orders" = 2 })");
      }
      settings_.topics[topic] = static_cast<std::int32_t>(*topics->integer(topic, 1, kMostPartitions));
    }
  }

  Traits traits() const override { return {.server = true, .broker = true}; }
  void start(const std::filesystem::path& /*scratch*/) override { settings_.installation = find_installation(); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<KafkaSink>(spec().name, settings_, context);
  }

 private:
  Settings settings_;
};

}  // namespace
}  // namespace kafka

std::unique_ptr<SinkType> read_kafka_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<kafka::KafkaType>(name, table);
}

}  // namespace samesink
