#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/relay/label.h"
#include "adapters/sinks/kafka/bytes.h"
#include "scenarios/effect.h"

// As much of Kafka's requests and replies as the proxy must follow. It touches no socket. A frame is a message without
// the length that goes before it.
namespace samesink::kafka {

/// How many partitions each has, by name.
using Topics = std::map<std::string, std::int32_t>;

enum class Api : std::int16_t {
  kProduce = 0,
  kFetch = 1,
  kListOffsets = 2,
  kMetadata = 3,
  kOffsetCommit = 8,
  kOffsetFetch = 9,
  kFindCoordinator = 10,
  kJoinGroup = 11,
  kHeartbeat = 12,
  kLeaveGroup = 13,
  kSyncGroup = 14,
  kDescribeGroups = 15,
  kListGroups = 16,
  kApiVersions = 18,
  kCreateTopics = 19,
  kDeleteTopics = 20,
  kDeleteRecords = 21,
  kInitProducerId = 22,
  kAddPartitionsToTxn = 24,
  kAddOffsetsToTxn = 25,
  kEndTxn = 26,
  kTxnOffsetCommit = 28,
  kAlterConfigs = 33,
  kCreatePartitions = 37,
  kDeleteGroups = 42,
  kIncrementalAlterConfigs = 44,
  kOffsetDelete = 47,
  kDescribeTransactions = 65,
  kListTransactions = 66,
  kConsumerGroupHeartbeat = 68,
  kShareFetch = 78,
};

// The broker's error codes that we act on.
inline constexpr std::int16_t kUnknownTopic = 3;
inline constexpr std::int16_t kConcurrentTransactions = 51;
inline constexpr std::int16_t kMemberIdRequired = 79;
inline constexpr std::int16_t kUnstableOffsets = 88;

/// Whether the same request will succeed once the broker has caught up.
[[nodiscard]] bool is_passing(std::int16_t error);
[[nodiscard]] bool is_flexible(Api api, std::int16_t version);
/// That the proxy can follow. Later ones name topics by id, or end transactions otherwise.
[[nodiscard]] std::int16_t newest_version(Api api);

/// Takes the first frame from `input`, once it is whole. Throws Malformed if its length is impossible.
[[nodiscard]] std::optional<std::string> take_frame(std::string_view& input);
[[nodiscard]] inline std::string framed(std::string_view frame) { return Writer().bytes(frame).written(); }

struct Partition {
  std::string topic;
  std::int32_t index = 0;

  auto operator<=>(const Partition&) const = default;
};

/// Some bytes of a frame.
struct Span {
  std::size_t first = 0;
  std::size_t size = 0;
};

struct Request {
  std::string frame;
  Api api = Api::kApiVersions;
  std::int16_t version = 0;

  std::string group;
  std::string member;
  std::string transaction;  ///< Its transactional id.
  /// Those that it writes, adds to its transaction or commits, with the offsets that it commits.
  std::map<Partition, std::int64_t> partitions;
  std::string subject;       ///< The first topic or group that an administrator's request names.
  std::int32_t timeout = 0;  ///< Of transactions, in milliseconds.
  bool commits = false;      ///< Its transaction, as opposed to aborting it.
  bool leaves = false;       ///< Its group.
  bool reads_committed = false;
  bool wants_reply = true;

  // What is rewritten on the way to the broker.
  Span transaction_at;
  Span membership_at;           ///< Its generation, member id and instance id.
  std::size_t producer_at = 0;  ///< 0 if it has no producer id outside its batches.
  std::vector<Span> batches;

  /// Creates, deletes or configures something.
  [[nodiscard]] bool administers() const;
};

/// A Produce that wants no reply is made to ask for one, so that its end is known. Throws Malformed.
[[nodiscard]] Request read_request(std::string frame);

struct Reply {
  std::string frame;
  std::vector<std::int16_t> errors;  ///< One for each thing that was asked; 0 for none.
  std::int64_t producer = -1;
  std::string member;
  std::vector<Partition> fetched;    ///< Those that it brings records of.
  std::vector<Partition> held_back;  ///< Those in which an open transaction hides the rest.

  [[nodiscard]] bool has(std::int16_t error) const;
};

/// That to ApiVersions comes back offering nothing past `newest_version`. Throws Malformed.
[[nodiscard]] Reply read_reply(const Request& request, std::string frame);

/// Nothing for a request that changes no record, offset, transaction or topic.
[[nodiscard]] std::optional<Effect> effect_of(const Request& request, const Labeller& label);
/// What a reply shows a run. One look for each partition, so that their number does not depend on how they travel.
[[nodiscard]] std::vector<Effect> looks_of(const Request& request, const Reply& reply, const Labeller& label);

}  // namespace samesink::kafka
