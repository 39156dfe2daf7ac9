#include "adapters/sinks/kafka/journal.h"

namespace samesink::kafka {
namespace {

void add_offsets(const Request& request, Journal::Offsets& offsets) {
  for (const auto& [partition, offset] : request.partitions) {
    offsets[{request.group, partition}] = offset;
  }
}

void add_offsets(const Journal::Offsets& offsets, Hasher& hasher) {
  hasher.add(offsets.size());
  for (const auto& [place, offset] : offsets) {
    hasher.add(place.first).add(place.second.topic).add(place.second.index).add(offset);
  }
}

}  // namespace

void Journal::add(const Request& request, const Reply& reply, Gate::Client client, Time now, Topics topics) {
  const Api api = request.api;
  const bool changes = api == Api::kProduce || api == Api::kOffsetCommit || !request.transaction.empty();
  if (!request.administers() && !(changes && reply.has(0))) {
    return;
  }
  entries_.push_back(std::make_shared<const Entry>(Entry{request, reply.producer, std::move(topics)}));
  bytes_ += sizeof(Entry) + request.frame.size();
  if (api == Api::kOffsetCommit) {
    add_offsets(request, committed_);
  } else if (api == Api::kDeleteGroups || api == Api::kOffsetDelete || api == Api::kDeleteTopics) {
    Hasher hasher;
    add_offsets(std::exchange(committed_, {}), hasher.add(deletions_).add(request.frame));
    deletions_ = hasher.digest();
  } else if (!request.transaction.empty()) {
    follow(transactions_[request.transaction], request, client, now);
  }
}

void Journal::follow(Transaction& transaction, const Request& request, Gate::Client client, Time now) {
  if (request.api == Api::kInitProducerId) {
    transaction = {.inits = transaction.inits + 1, .timeout = std::chrono::milliseconds(request.timeout)};
    return;
  }
  if (request.api == Api::kEndTxn) {
    for (const auto& [place, offset] : request.commits ? transaction.offsets : Offsets{}) {
      committed_[place] = offset;
    }
    transaction = {.inits = transaction.inits, .timeout = transaction.timeout};
    return;
  }
  transaction.began = transaction.began.value_or(now);
  transaction.owner = client;
  if (request.api == Api::kTxnOffsetCommit) {
    add_offsets(request, transaction.offsets);
    return;
  }
  for (const auto& [partition, offset] : request.partitions) {
    transaction.partitions.insert(partition);
  }
}

void Journal::disown() {
  for (auto& [id, transaction] : transactions_) {
    transaction.owner = 0;
  }
}

Digest Journal::digest() const {
  Hasher hasher;
  add_offsets(committed_, hasher.add(deletions_));
  for (const auto& [id, transaction] : transactions_) {
    hasher.add(id).add(transaction.inits).add(transaction.began ? 1 : 0).add(transaction.partitions.size());
    for (const Partition& partition : transaction.partitions) {
      hasher.add(partition.topic).add(partition.index);
    }
    add_offsets(transaction.offsets, hasher);
  }
  return hasher.digest();
}

}  // namespace samesink::kafka
