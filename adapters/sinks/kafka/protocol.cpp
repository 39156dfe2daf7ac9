#include "adapters/sinks/kafka/protocol.h"

#include <algorithm>
#include <array>

namespace samesink::kafka {
namespace {

struct Versions {
  Api api;
  std::int16_t first_flexible;
  std::int16_t newest;  ///< That the proxy can follow.
};

constexpr auto kVersions = std::to_array<Versions>({
    {Api::kProduce, 9, 11},
    {Api::kFetch, 12, 12},
    {Api::kListOffsets, 6, 10},
    {Api::kMetadata, 9, INT16_MAX},
    {Api::kOffsetCommit, 8, 9},
    {Api::kOffsetFetch, 6, 9},
    {Api::kFindCoordinator, 3, INT16_MAX},
    {Api::kJoinGroup, 6, 9},
    {Api::kHeartbeat, 4, 4},
    {Api::kLeaveGroup, 4, 5},
    {Api::kSyncGroup, 4, 5},
    {Api::kDescribeGroups, 5, INT16_MAX},
    {Api::kListGroups, 3, INT16_MAX},
    {Api::kApiVersions, 3, INT16_MAX},
    {Api::kCreateTopics, 5, 7},
    {Api::kDeleteTopics, 4, 5},
    {Api::kDeleteRecords, 2, 2},
    {Api::kInitProducerId, 2, 5},
    {Api::kAddPartitionsToTxn, 3, 3},
    {Api::kAddOffsetsToTxn, 3, 4},
    {Api::kEndTxn, 3, 4},
    {Api::kTxnOffsetCommit, 3, 4},
    {Api::kCreatePartitions, 2, 3},
    {Api::kDeleteGroups, 2, 2},
    {Api::kOffsetDelete, INT16_MAX, 0},
    {Api::kDescribeTransactions, 0, INT16_MAX},
    {Api::kConsumerGroupHeartbeat, 0, 1},
});

}  // namespace

bool is_flexible(Api api, std::int16_t version) {
  const auto* known = std::ranges::find(kVersions, api, &Versions::api);
  return known != kVersions.end() && version >= known->first_flexible;
}

std::int16_t newest_version(Api api) {
  const auto* known = std::ranges::find(kVersions, api, &Versions::api);
  return known == kVersions.end() ? std::int16_t{INT16_MAX} : known->newest;
}

bool is_passing(std::int16_t error) {
  // No leader yet, and a coordinator that is loading, absent or elsewhere.
  constexpr std::array<std::int16_t, 8> kPassing = {kUnknownTopic, 5, 6, 14, 15, 16, 78, kConcurrentTransactions};
  return std::ranges::count(kPassing, error) > 0;
}

std::optional<std::string> take_frame(std::string_view& input) {
  if (input.size() < 4) {
    return std::nullopt;
  }
  // The broker's own limit. The first bytes of TLS or HTTP spell more.
  constexpr std::uint32_t kLargestFrame = 100U << 20U;
  const auto size = static_cast<std::uint32_t>(Reader(input).int32());
  if (size > kLargestFrame) {
    throw Malformed();
  }
  if (input.size() - 4 < size) {
    return std::nullopt;
  }
  std::string frame(input.substr(4, size));
  input.remove_prefix(4 + size);
  return frame;
}

}  // namespace samesink::kafka
