#include <algorithm>

#include "adapters/sinks/kafka/protocol.h"

namespace samesink::kafka {
namespace {

class RequestReader {
 public:
  explicit RequestReader(Request& request) : request_(request), in_(request.frame) {}

  void read() {
    request_.api = static_cast<Api>(in_.int16());
    request_.version = in_.int16();
    if (request_.version > newest_version(request_.api)) {
      throw Malformed();
    }
    in_.int32();
    in_.text();
    in_.flexible = is_flexible(request_.api, request_.version);
    in_.skip_tags();
    read_body();
  }

 private:
  [[nodiscard]] bool from(int version) const { return request_.version >= version; }

  void read_body() {
    switch (request_.api) {
      case Api::kProduce:
        return read_produce();
      case Api::kFetch:
        in_.take(16);
        request_.reads_committed = in_.int8() == 1;
        return;
      case Api::kListOffsets:
        in_.take(from(2) ? 5 : 4);
        return read_subject();
      case Api::kOffsetCommit:
        request_.group = in_.text();
        read_membership(from(7));
        in_.take(from(5) ? 0 : 8);
        return read_offsets(from(6));
      case Api::kOffsetFetch:
        request_.group = !from(8) || in_.count() > 0 ? in_.text() : "";
        return;
      case Api::kJoinGroup:
      case Api::kSyncGroup:
      case Api::kHeartbeat:
      case Api::kLeaveGroup:
      case Api::kConsumerGroupHeartbeat:
        return read_member();
      case Api::kInitProducerId:
      case Api::kAddPartitionsToTxn:
      case Api::kAddOffsetsToTxn:
      case Api::kEndTxn:
      case Api::kTxnOffsetCommit:
        return read_transactional();
      case Api::kCreateTopics:
      case Api::kDeleteTopics:
      case Api::kDeleteRecords:
      case Api::kCreatePartitions:
      case Api::kDeleteGroups:
        return read_subject();
      case Api::kOffsetDelete:
        request_.subject = in_.text();
        return;
      default:
        return;
    }
  }

  void read_subject() { request_.subject = in_.count() > 0 ? in_.text() : ""; }

  void read_transaction() {
    const std::size_t first = in_.position();
    request_.transaction = in_.text();
    request_.transaction_at = {first, in_.position() - first};
  }

  void read_producer() {
    request_.producer_at = in_.position();
    in_.take(10);
  }

  void read_membership(bool has_instance) {
    const std::size_t first = in_.position();
    in_.int32();
    request_.member = in_.text();
    if (has_instance) {
      in_.text();
    }
    request_.membership_at = {first, in_.position() - first};
  }

  void read_offsets(bool has_epoch) {
    in_.each([&] {
      const std::string topic = in_.text();
      in_.each([&] {
        const Partition partition{topic, in_.int32()};
        request_.partitions[partition] = in_.int64();
        in_.take(has_epoch ? 4 : 0);
        in_.text();
      });
    });
  }

  void read_produce() {
    read_transaction();
    const std::size_t acks_at = in_.position();
    request_.wants_reply = in_.int16() != 0;
    in_.int32();
    in_.each([&] {
      const std::string topic = in_.text();
      in_.each([&] {
        request_.partitions[{topic, in_.int32()}] = 0;
        const std::size_t size = in_.bytes().size();
        request_.batches.push_back({in_.position() - size, size});
      });
    });
    if (!request_.wants_reply) {
      overwrite(request_.frame, acks_at, Writer().int16(1));
    }
  }

  void read_member() {
    const Api api = request_.api;
    request_.group = in_.text();
    if (api == Api::kJoinGroup) {
      in_.take(from(1) ? 8 : 4);
    } else if (api == Api::kSyncGroup || api == Api::kHeartbeat) {
      in_.int32();
    } else if (api == Api::kLeaveGroup && from(3) && in_.count() == 0) {
      return;
    }
    request_.member = in_.text();
    request_.leaves = api == Api::kLeaveGroup || (api == Api::kConsumerGroupHeartbeat && in_.int32() == -1);
  }

  void read_transactional() {
    const Api api = request_.api;
    read_transaction();
    if (api == Api::kInitProducerId) {
      request_.timeout = in_.int32();
      return from(3) ? read_producer() : void();
    }
    if (api == Api::kTxnOffsetCommit) {
      request_.group = in_.text();
      read_producer();
      if (from(3)) {
        read_membership(true);
      }
      return read_offsets(from(2));
    }
    read_producer();
    if (api == Api::kEndTxn) {
      request_.commits = in_.int8() != 0;
    } else if (api == Api::kAddOffsetsToTxn) {
      request_.group = in_.text();
    } else {
      in_.each([&] {
        const std::string topic = in_.text();
        for (std::size_t left = in_.count(); left > 0; --left) {
          request_.partitions[{topic, in_.int32()}] = 0;
        }
      });
    }
  }

  Request& request_;
  Reader in_;
};

}  // namespace

bool Request::administers() const {
  return std::ranges::count(std::initializer_list<Api>{Api::kCreateTopics, Api::kDeleteTopics, Api::kDeleteRecords,
                                                       Api::kCreatePartitions, Api::kDeleteGroups, Api::kOffsetDelete},
                            api) > 0;
}

Request read_request(std::string frame) {
  Request request{.frame = std::move(frame)};
  RequestReader(request).read();
  return request;
}

}  // namespace samesink::kafka
