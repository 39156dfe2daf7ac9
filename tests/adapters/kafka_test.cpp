#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>

#include "adapters/sinks/kafka/batches.h"
#include "adapters/sinks/kafka/client.h"
#include "adapters/sinks/kafka/protocol.h"
#include "tests/adapters/served_sink.h"

namespace samesink::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kKafkaClients = R"(
import os, sys
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
def consumer(**more):
    return Consumer({**servers, "group.id": "g", "enable.auto.commit": False, "auto.offset.reset": "earliest", **more})
def transactional(id):
    producer = Producer({**servers, "transactional.id": id})
    producer.init_transactions(60)
    return producer
def send(producer, value, topic="out"):
    producer.begin_transaction()
    producer.produce(topic, key="k", value=value)
    producer.flush()
def take(reader):
    while (message := reader.poll(1)) is None:
        pass
    return message
def die():
    sys.stdout.flush()
    os._exit(0)
)";

// A broker takes seconds to start, so one test goes through several stages.
class Kafka : public testing::Test {
 protected:
  std::string python(const std::string& script) { return bus_.run_python(kKafkaClients + script); }

  ServedSink bus_{"bus", "type = 'kafka'\ntopics = { in = 3, out = 1, totals = 1 }\ncompacted = ['totals']"};
  std::shared_ptr<const SinkState> empty_ = bus_->capture(false);
};

TEST_F(Kafka, ComparesCommittedRecordsOfEveryClient) {
  python(R"(
for codec in ("gzip", "snappy", "lz4", "zstd"):
    producer = Producer({**servers, "compression.type": codec, "acks": 0 if codec == "gzip" else -1})
    producer.produce("out", key=codec, value='{"key": 1, "pad": "%s"}' % ("x" * 200))
    producer.flush()
)");
  EXPECT_THAT(bus_.rows(),
              testing::AllOf(testing::SizeIs(4), testing::Each(testing::HasSubstr("value.key=1 pad=xxx"))));
  EXPECT_THAT(bus_.gate.take_requests(), testing::Each("bus: produce out [commits]"));

  bus_->restore(*empty_);
  python(R"(
producer = transactional("t")
send(producer, "kept"); producer.commit_transaction()
send(producer, "aborted"); producer.abort_transaction()
send(producer, "open")
plain = Producer(servers)
for topic, key, value in (("out", None, "behind"), ("totals", "a", "1"), ("totals", "b", "2"), ("totals", "a", "3"),
                          ("totals", "b", None), ("_own", "a", "1")):
    plain.produce(topic, key=key, value=value, **({"headers": {"h": "1"}} if value == "3" else {}))
plain.flush()
die()
)");
  EXPECT_THAT(bus_.rows(), ElementsAre("out: key=NULL value=behind", "out: key=k value=kept", "totals: key=a value=3"));
  EXPECT_TRUE(bus_->snapshot().not_compared.contains("the headers of records in totals"));

  bus_->restore(*empty_);
  std::ignore = bus_.gate.take_requests();
  bus_->publish("in", {{"21", "a"}, {"foobar", "b"}});
  EXPECT_EQ(python(R"(
import kafka
reader = kafka.KafkaConsumer("in", bootstrap_servers=servers["bootstrap.servers"], group_id="g",
                             auto_offset_reset="earliest", enable_auto_commit=False)
writer = kafka.KafkaProducer(bootstrap_servers=servers["bootstrap.servers"])
for message in sorted((next(reader), next(reader)), key=lambda one: one.key):
    print(message.value.decode(), writer.send("in", key=message.key, value=b"").get().partition == message.partition)
reader.commit()
)"),
            "a True\nb True");
  EXPECT_THAT(bus_.gate.take_requests(),
              testing::IsSupersetOf({testing::StartsWith("bus: fetch in["), testing::StartsWith("bus: commit in[")}));
  EXPECT_THROW(bus_->publish("none", {{"k", "v"}}), UserError);
}

TEST_F(Kafka, RestoresOffsetsMarkersGroupsAndOpenTransactions) {
  const std::string position = R"(
reader = consumer()
print(reader.committed([TopicPartition("out", 0)], 60)[0].offset, reader.get_watermark_offsets(TopicPartition("made", 1)))
)";
  python(R"(
admin = AdminClient(servers)
admin.create_topics([NewTopic("made", 2)])["made"].result()
producer = transactional("t")
send(producer, "aborted"); producer.abort_transaction()
send(producer, "first"); producer.commit_transaction()
reader = consumer()
reader.subscribe(["out"])
reader.commit(take(reader), asynchronous=False)
send(producer, "open")
producer.produce("made", "open", partition=1)
producer.send_offsets_to_transaction([TopicPartition("out", 0, 9)], reader.consumer_group_metadata())
producer.flush()
die()
)");
  const std::shared_ptr<const SinkState> full = bus_->capture(false);
  EXPECT_NE(full->digest, empty_->digest);
  bus_->restore(*empty_);
  EXPECT_EQ(bus_->capture(false)->digest, empty_->digest);
  EXPECT_THAT(bus_.rows(), IsEmpty());
  EXPECT_EQ(python("print(consumer().committed([TopicPartition('out', 0)], 60)[0].offset)"), "-1001");

  for (int round = 0; round < 2; ++round) {
    bus_->restore(*full);
    EXPECT_EQ(bus_->capture(false)->digest, full->digest);
    // The dead run's offsets are pending, and asking for them aborts its transaction, with a marker.
    EXPECT_EQ(python(position), "3 (0, 2)");
    EXPECT_THAT(bus_.rows(), ElementsAre("out: key=k value=first"));
  }

  bus_->restore(*full);
  bus_->set_clock(std::chrono::minutes(2));
  python("plain = Producer(servers); plain.produce('totals', '1'); plain.flush()");
  const std::shared_ptr<const SinkState> expired = bus_->capture(false);
  EXPECT_EQ(python(position), "3 (0, 2)");
  EXPECT_EQ(bus_->capture(false)->digest, expired->digest) << "its timeout had already ended the transaction";
}

TEST(KafkaProtocol, PartitionsKeysAsTheJavaClientDoes) {
  // The hashes are those of Kafka's own tests.
  for (const auto& [key, hash] : {std::pair("21", -973932308), std::pair("foobar", -790332482),
                                  std::pair("a-little-bit-long-string", -985981536), std::pair("abc", 479470107)}) {
    EXPECT_EQ(kafka::partition_for(key, INT32_MAX), hash & INT32_MAX) << key;
  }
}

TEST(KafkaProtocol, TakesAFrameOnlyWhenItIsWholeAndRefusesOtherProtocols) {
  const std::string bytes = kafka::framed("hello") + "x";
  std::string_view part(bytes.data(), bytes.size() - 2);
  EXPECT_EQ(kafka::take_frame(part), std::nullopt);
  std::string_view whole = bytes;
  EXPECT_EQ(kafka::take_frame(whole), "hello");
  EXPECT_EQ(whole, "x");
  std::string_view http = "GET / HTTP/1.1";
  EXPECT_THROW(std::ignore = kafka::take_frame(http), kafka::Malformed);
  EXPECT_THROW(std::ignore = kafka::read_request("ab"), kafka::Malformed);
}

TEST(KafkaProtocol, AReplyThatCannotBeReadIsShownWithItsRequest) {
  const auto error_for = [](const std::string& reply) -> std::string {
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    Wire ours{UniqueFd(ends[0])};
    Wire server{UniqueFd(ends[1])};
    server.send(reply);
    Wire::await({&ours}, -1);
    try {
      std::ignore = kafka::take_reply(ours, kafka::request_for(kafka::Api::kMetadata, 1).written(),
                                      [](const std::string& frame) { kafka::Reader(frame).int32(); });
      return "";
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  };
  EXPECT_EQ(error_for(kafka::framed("four")), "");
  EXPECT_THAT(error_for(kafka::framed("\xff")), testing::EndsWith("request 3, which begins 00000001ff"));
  EXPECT_THAT(error_for("HTTP"), testing::EndsWith("request 3, which begins 48545450"));
}

}  // namespace
}  // namespace samesink::test
