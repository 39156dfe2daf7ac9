#include <algorithm>

#include "adapters/sinks/kafka/batches.h"
#include "adapters/sinks/kafka/protocol.h"

namespace samesink::kafka {
namespace {

class ReplyReader {
 public:
  ReplyReader(const Request& request, Reply& reply) : request_(request), reply_(reply), in_(reply.frame) {}

  void read() {
    in_.int32();
    in_.flexible = is_flexible(request_.api, request_.version);
    // A client must be able to read this one's header before any version is agreed.
    if (request_.api == Api::kApiVersions) {
      return cap_versions();
    }
    in_.skip_tags();
    read_body();
  }

 private:
  [[nodiscard]] bool from(int version) const { return request_.version >= version; }
  void skip_throttle(bool has_it = true) { in_.take(has_it ? 4 : 0); }
  void read_error() { reply_.errors.push_back(in_.int16()); }

  /// `read_partition` starts after the partition's index.
  void read_topics(const std::function<void(const Partition&)>& read_partition) {
    in_.each([&] {
      const std::string topic = in_.text();
      in_.each([&] { read_partition({topic, in_.int32()}); });
    });
  }

  void read_body() {
    switch (request_.api) {
      case Api::kProduce:
        return read_topics([&](const Partition&) { read_produced(); });
      case Api::kFetch:
        in_.take(from(7) ? 10 : 4);
        return read_topics([&](const Partition& partition) { read_fetched(partition); });
      case Api::kOffsetFetch:
        skip_throttle(from(3));
        return from(8) ? in_.each([&] { read_group_offsets(); }) : read_offsets();
      case Api::kOffsetCommit:
      case Api::kTxnOffsetCommit:
      case Api::kAddPartitionsToTxn:
        skip_throttle(request_.api != Api::kOffsetCommit || from(3));
        return read_topics([&](const Partition&) { read_error(); });
      case Api::kInitProducerId:
      case Api::kAddOffsetsToTxn:
      case Api::kEndTxn:
        skip_throttle();
        read_error();
        reply_.producer = request_.api == Api::kInitProducerId ? in_.int64() : -1;
        return;
      case Api::kJoinGroup:
        return read_joined();
      case Api::kSyncGroup:
      case Api::kHeartbeat:
        skip_throttle(from(1));
        return read_error();
      case Api::kConsumerGroupHeartbeat:
        skip_throttle();
        read_error();
        in_.text();
        reply_.member = in_.text();
        return;
      default:
        return;
    }
  }

  void cap_versions() {
    if (in_.int16() != 0) {
      return;
    }
    in_.each([&] {
      const std::int16_t newest = newest_version(static_cast<Api>(in_.int16()));
      in_.int16();
      if (const std::size_t at = in_.position(); in_.int16() > newest) {
        overwrite(reply_.frame, at, Writer().int16(newest));
      }
    });
  }

  void read_produced() {
    read_error();
    in_.take(from(5) ? 24 : 16);
    if (from(8)) {
      in_.each([&] {
        in_.int32();
        in_.text();
      });
      in_.text();
    }
  }

  void read_fetched(const Partition& partition) {
    read_error();
    const std::int64_t end = in_.int64();
    const std::int64_t stable = in_.int64();
    in_.take(from(5) ? 8 : 0);
    in_.each([&] { in_.take(16); });
    in_.take(from(11) ? 4 : 0);
    if (holds_records(in_.bytes())) {
      reply_.fetched.push_back(partition);
    } else if (request_.reads_committed && stable < end) {
      reply_.held_back.push_back(partition);
    }
  }

  void read_offsets() {
    read_topics([&](const Partition&) {
      in_.take(from(5) ? 12 : 8);
      in_.text();
      read_error();
    });
  }

  void read_group_offsets() {
    in_.text();
    read_offsets();
    read_error();
  }

  void read_joined() {
    skip_throttle(from(2));
    read_error();
    in_.int32();
    for (int texts = from(7) ? 3 : 2; texts > 0; --texts) {
      in_.text();
    }
    in_.take(from(9) ? 1 : 0);
    reply_.member = in_.text();
  }

  const Request& request_;
  Reply& reply_;
  Reader in_;
};

}  // namespace

bool Reply::has(std::int16_t error) const { return std::ranges::count(errors, error) > 0; }

Reply read_reply(const Request& request, std::string frame) {
  Reply reply{.frame = std::move(frame)};
  ReplyReader(request, reply).read();
  return reply;
}

}  // namespace samesink::kafka
