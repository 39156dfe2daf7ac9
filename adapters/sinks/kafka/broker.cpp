#include "adapters/sinks/kafka/broker.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/relay/socket.h"

namespace samesink::kafka {
namespace {

// Nothing may wait or expire by the broker's own clock, which is not the pipeline's. Records are stored as they read,
// whatever a producer compresses them with.
constexpr const char* kSettings = R"(process.roles=broker,controller
node.id=1
log.dirs=data
listeners=CLIENT://127.0.0.1:{client},INTERNAL://127.0.0.1:{internal},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=CLIENT://127.0.0.1:{advertised},INTERNAL://127.0.0.1:{internal}
listener.security.protocol.map=CLIENT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=INTERNAL
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{controller}
controller.quorum.append.linger.ms=0
broker.heartbeat.interval.ms=200
broker.session.timeout.ms=86400000
connections.max.idle.ms=2147483647
num.network.threads=1
num.io.threads=2
background.threads=2
compression.type=uncompressed
log.index.size.max.bytes=65536
log.retention.ms=-1
log.segment.delete.delay.ms=0
log.initial.task.delay.ms=0
log.cleaner.threads=1
log.cleaner.dedupe.buffer.size=2097152
log.cleaner.backoff.ms=2147483647
log.message.timestamp.after.max.ms=9223372036854775807
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
group.coordinator.threads=1
group.coordinator.append.linger.ms=0
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=100
group.consumer.heartbeat.interval.ms=100
group.consumer.min.heartbeat.interval.ms=100
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.max.timeout.ms=2147483647
transaction.abort.timed.out.transaction.cleanup.interval.ms=2147483647
)";

constexpr const char* kSettingsFile = "server.properties";
constexpr const char* kClusterId = "c2FtZXNpbmstYnJva2VyMQ";

SpawnOptions java(const Installation& installation, const std::filesystem::path& folder,
                  const std::vector<std::string>& words) {
  SpawnOptions options{.argv = {installation.java, "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
                                "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=.",
                                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", installation.jars / "*"},
                       .directory = folder};
  options.argv.insert(options.argv.end(), words.begin(), words.end());
  return options;
}

}  // namespace

Broker::Broker(const Installation& installation, const std::filesystem::path& folder, std::uint16_t advertised_port)
    : log_(memory_file()) {
  write_file(
      folder / kSettingsFile,
      fmt::format(kSettings, fmt::arg("client", client_port_.number), fmt::arg("internal", internal_port_.number),
                  fmt::arg("controller", controller_port_.number), fmt::arg("advertised", advertised_port)));
  // Under the later version of transactions, a Produce would begin one unseen.
  const ProgramResult formatted = run_program(java(installation, folder,
                                                   {"kafka.tools.StorageTool", "format", "--config", kSettingsFile,
                                                    "--cluster-id", kClusterId, "--feature", "transaction.version=1"}));
  if (formatted.exit_code != 0) {
    throw std::runtime_error("the Kafka server did not start: " + last_lines(formatted.output + formatted.errors));
  }
  SpawnOptions options = java(installation, folder, {"kafka.Kafka", kSettingsFile});
  options.output = options.errors = log_.get();
  process_.emplace(options);
  await_server(*process_, "Kafka", log_.get(), [&] {
    return can_connect([&] { return connect_tcp("127.0.0.1", std::to_string(client_port_.number)); });
  });
}

UniqueFd Broker::dial() const {
  try {
    return connect_tcp("127.0.0.1", std::to_string(client_port_.number));
  } catch (const std::system_error&) {
    require_alive(std::chrono::seconds(1));
    throw;
  }
}

void Broker::require_alive(std::chrono::milliseconds patience) const {
  if (const std::optional<int> code = process_->wait_for(patience)) {
    const std::string said = last_lines_in(log_.get());
    throw std::runtime_error(
        fmt::format("the Kafka server has ended with exit code {}{}{}", *code, said.empty() ? "" : ": ", said));
  }
}

}  // namespace samesink::kafka
