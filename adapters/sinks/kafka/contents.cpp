#include "adapters/sinks/kafka/contents.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"

namespace samesink::kafka {
namespace {

using Transaction = Journal::Transaction;

// Well within what a broker takes by default.
constexpr std::size_t kBatchSize = std::size_t{256} << 10U;
constexpr std::size_t kLargestRecord = 1'000'000;

bool is_settled(const Reply& reply) { return !reply.has(kConcurrentTransactions); }

}  // namespace

struct Contents::State final : SinkState {
  Journal journal;
  Topics topics;
};

Contents::Contents(Client& client, Gate& gate, Topics topics)
    : client_(client), gate_(gate), declared_(std::move(topics)) {
  client_.warm_up();
  client_.create_topics(declared_);
}

bool Contents::takes(const Request& request) {
  return request.api == Api::kProduce || request.api == Api::kOffsetCommit || !request.transaction.empty() ||
         request.administers();
}

std::string Contents::name_on_broker(const std::string& transaction) const {
  return fmt::format("{}~{}", transaction, restores_);
}

Request Contents::translated(const Request& request, bool from_outside) const {
  const bool flexible = is_flexible(request.api, request.version);
  Request sent{.frame = request.frame, .api = request.api, .version = request.version};
  const std::string_view frame = request.frame;
  for (const Span& span : producers_.empty() ? std::vector<Span>{} : request.batches) {
    const std::string_view batch = frame.substr(span.first, span.size);
    if (const auto alias = producers_.find(producer_of(batch)); alias != producers_.end()) {
      sent.frame.replace(span.first, span.size, with_producer(batch, alias->second));
    }
  }
  if (const std::size_t at = request.producer_at; at != 0 && producers_.contains(Reader(frame.substr(at)).int64())) {
    overwrite(sent.frame, at, Writer().int64(producers_.at(Reader(frame.substr(at)).int64())));
  }
  // These two change the frame's length, so the later one goes first.
  if (const Span& span = request.membership_at; from_outside && span.size > 0) {
    Writer nobody = Writer(flexible).int32(-1).text("");
    const bool has_instance = request.api == Api::kTxnOffsetCommit || request.version >= 7;
    sent.frame.replace(span.first, span.size, (has_instance ? nobody.null_text() : nobody).written());
  }
  if (const Span& span = request.transaction_at; !request.transaction.empty()) {
    sent.frame.replace(span.first, span.size, Writer(flexible).text(name_on_broker(request.transaction)).written());
  }
  return sent;
}

void Contents::await_outcome(const Request& request) {
  if (request.api == Api::kEndTxn) {
    client_.await_markers(name_on_broker(request.transaction));
  } else if (request.administers()) {
    client_.await_changes();
  }
}

Reply Contents::apply(const Request& request, Gate::Client from) {
  const std::scoped_lock lock(mutex_);
  Topics topics = request.administers() ? client_.topics() : Topics{};
  // An InitProducerId that aborts a transaction is first answered with "try again".
  Reply reply = client_.ask(translated(request, false), is_settled);
  await_outcome(request);
  journal_.add(request, reply, from, now(), std::move(topics));
  return reply;
}

void Contents::publish(const std::string& topic, const std::vector<Message>& messages) {
  const Topics topics = client_.topics();
  if (!topics.contains(topic)) {
    throw UserError(fmt::format("cannot deliver into the topic \"{}\": there is none", topic),
                    fmt::format("list it in the sink: topics = {{ {} = 1 }}", toml_quote(topic)));
  }
  std::map<std::int32_t, std::vector<const Message*>> by_partition;
  for (const Message& message : messages) {
    if (message.value.size() > kLargestRecord) {
      throw UserError(fmt::format("cannot deliver into the topic \"{}\": a record is larger than 1 MB", topic));
    }
    by_partition[partition_for(message.key.value_or(message.value), topics.at(topic))].push_back(&message);
  }
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(now().time_since_epoch()).count();
  const std::scoped_lock lock(mutex_);
  for (const auto& [index, own] : by_partition) {
    for (std::size_t first = 0, end = 1; first < own.size(); first = end++) {
      for (std::size_t size = own[first]->value.size();
           end < own.size() && (size += own[end]->value.size()) < kBatchSize;) {
        ++end;
      }
      const Request request = produce({topic, index}, batch_of(std::span(own).subspan(first, end - first), time));
      journal_.add(request, client_.require(request), 0, now());
    }
  }
}

bool Contents::is_orphan(const Transaction& transaction) const {
  return transaction.owner == 0 || gate_.is_gone(transaction.owner);
}

void Contents::abort_if(const std::function<bool(const Transaction&)>& test) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, transaction] : journal_.transactions()) {
    if (transaction.began && test(transaction)) {
      std::ignore = apply(init_transactions(id, static_cast<std::int32_t>(transaction.timeout.count())), 0);
    }
  }
}

void Contents::expire() {
  abort_if([&](const Transaction& transaction) { return *transaction.began + transaction.timeout < now(); });
}

void Contents::clear_the_way(const std::function<bool(const Transaction&)>& is_in_the_way) {
  abort_if([&](const Transaction& transaction) { return is_orphan(transaction) && is_in_the_way(transaction); });
}

bool Contents::has_live_transaction() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(journal_.transactions(),
                             [&](const auto& entry) { return entry.second.began && !is_orphan(entry.second); });
}

void Contents::disown() {
  const std::scoped_lock lock(mutex_);
  journal_.disown();
}

std::map<std::string, std::vector<Log>> Contents::read() {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::vector<Log>> logs;
  for (const auto& [topic, partitions] : client_.topics()) {
    for (std::int32_t index = 0; index < partitions; ++index) {
      logs[topic].push_back(client_.read({topic, index}));
    }
  }
  return logs;
}

std::shared_ptr<const SinkState> Contents::capture() {
  const std::scoped_lock lock(mutex_);
  const auto state = std::make_shared<State>();
  Hasher hasher;
  for (const auto& [topic, logs] : read()) {
    state->topics[topic] = static_cast<std::int32_t>(logs.size());
    hasher.add(topic).add(logs.size());
    for (const Log& log : logs) {
      hasher.add(log.end()).add(log.records().size());
      for (const StoredRecord& record : log.records()) {
        hasher.add(record.offset).add(static_cast<std::uint64_t>(record.fate)).add(record.headers);
        hasher.add(Writer().record_bytes(record.key).record_bytes(record.value).written());
      }
    }
  }
  state->journal = journal_;
  state->journal.disown();
  state->digest = hasher.add(journal_.digest()).digest();
  // States share the entries, so this is more than they cost.
  state->bytes = sizeof(State) + journal_.bytes();
  return state;
}

void Contents::empty() {
  abort_if([](const Transaction&) { return true; });
  client_.delete_groups();
  client_.delete_topics();
  client_.create_topics(declared_);
  journal_ = {};
  producers_.clear();
  ++restores_;
}

void Contents::create_missing(Topics wanted) {
  if (!wanted.empty()) {
    std::erase_if(wanted, [topics = client_.topics()](const auto& topic) { return topics.contains(topic.first); });
  }
  if (!wanted.empty()) {
    client_.create_topics(wanted);
  }
}

void Contents::replay(const Journal::Entry& entry) {
  create_missing(entry.topics);
  const Request& request = entry.request;
  const Topics topics = request.partitions.empty() ? Topics{} : client_.topics();
  for (const auto& [partition, offset] : request.partitions) {
    if (!topics.contains(partition.topic)) {
      client_.make_topic(partition.topic);
    }
  }
  const Reply reply = client_.require(translated(request, true));
  if (request.api == Api::kInitProducerId) {
    producers_[entry.producer] = reply.producer;
  }
  await_outcome(request);
}

void Contents::restore(const SinkState& captured) {
  const auto& state = dynamic_cast<const State&>(captured);
  const std::scoped_lock lock(mutex_);
  const auto& wanted = state.journal.entries();
  const auto is_to_stay = [&](const auto& topic) { return state.topics.contains(topic.first); };
  const bool only_lacks = std::ranges::mismatch(journal_.entries(), wanted).in1 == journal_.entries().end() &&
                          std::ranges::all_of(client_.topics(), is_to_stay);
  if (!only_lacks) {
    empty();
  }
  for (std::size_t index = journal_.entries().size(); index < wanted.size(); ++index) {
    replay(*wanted[index]);
  }
  journal_ = state.journal;
  // Those that a consumer's mere question has made.
  create_missing(state.topics);
}

}  // namespace samesink::kafka
