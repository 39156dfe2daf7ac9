#include <fmt/format.h>

#include <set>

#include "adapters/sinks/kafka/protocol.h"

namespace samesink::kafka {
namespace {

std::string topics_of(const Request& request) {
  std::set<std::string> topics;
  for (const auto& [partition, offset] : request.partitions) {
    topics.insert(partition.topic);
  }
  return fmt::format("{}", fmt::join(topics, " "));
}

std::string offsets_of(const Request& request) {
  std::string text;
  for (const auto& [partition, offset] : request.partitions) {
    text += fmt::format(" {}[{}]={}", partition.topic, partition.index, offset);
  }
  return text;
}

std::string summary_of(const Request& request) {
  switch (request.api) {
    case Api::kProduce:
      return "produce " + topics_of(request);
    case Api::kOffsetCommit:
      return "commit" + offsets_of(request);
    case Api::kTxnOffsetCommit:
      return "add to transaction" + offsets_of(request);
    case Api::kInitProducerId:
      return request.transaction.empty() ? "" : "init transactions " + request.transaction;
    case Api::kEndTxn:
      return request.commits ? "COMMIT transaction" : "ABORT transaction";
    case Api::kCreateTopics:
      return "create topic " + request.subject;
    case Api::kDeleteTopics:
      return "delete topic " + request.subject;
    case Api::kDeleteRecords:
      return "delete records of " + request.subject;
    case Api::kCreatePartitions:
      return "add partitions to " + request.subject;
    case Api::kDeleteGroups:
      return "delete group " + request.subject;
    case Api::kOffsetDelete:
      return "delete offsets of " + request.subject;
    default:
      return {};
  }
}

}  // namespace

std::optional<Effect> effect_of(const Request& request, const Labeller& label) {
  const std::string summary = summary_of(request);
  if (summary.empty()) {
    return std::nullopt;
  }
  Hasher content;
  for (const Span& batch : request.batches) {
    content.add(std::string_view(request.frame).substr(batch.first, batch.size));
  }
  return Effect{.label = label(summary),
                .sink = label.sink,
                .commits = request.transaction.empty() || request.commits,
                .acknowledges = request.api == Api::kOffsetCommit,
                .content = content.digest()};
}

std::vector<Effect> looks_of(const Request& request, const Reply& reply, const Labeller& label) {
  std::vector<Effect> looks;
  const auto add = [&](const std::string& summary) {
    // Without the number that pairs it with its request.
    const Digest content = digest_of(std::string_view(reply.frame).substr(4));
    looks.push_back(
        {.op = Op::kRead, .label = label(summary), .sink = label.sink, .reads_only = true, .content = content});
  };
  for (const Partition& partition : reply.fetched) {
    add(fmt::format("fetch {}[{}]", partition.topic, partition.index));
  }
  if (request.api == Api::kListOffsets) {
    add("list offsets " + request.subject);
  } else if (request.api == Api::kOffsetFetch) {
    add("read offsets of " + request.group);
    looks.back().acknowledges = true;
  }
  return looks;
}

}  // namespace samesink::kafka
