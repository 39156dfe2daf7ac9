#include "adapters/sinks/kafka/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <thread>

#include "adapters/os/interrupt.h"

namespace samesink::kafka {
namespace {

using namespace std::chrono_literals;

constexpr std::int32_t kPatience = 60'000;  // In milliseconds, as requests state it.
constexpr std::int32_t kFetchSize = 16 << 20;
constexpr std::size_t kBytesShown = 96;

void skip_numbers(Reader& in) { in.take(4 * in.count()); }

}  // namespace

Writer request_for(Api api, std::int16_t version) {
  Writer writer(is_flexible(api, version));
  writer.int16(static_cast<std::int16_t>(api)).int16(version).int32(0).raw(Writer().text("samesink").written());
  return writer.no_tags();
}

Request init_transactions(const std::string& transaction, std::int32_t timeout) {
  return read_request(request_for(Api::kInitProducerId, 1).text(transaction).int32(timeout).written());
}

Request produce(const Partition& partition, std::string_view batch) {
  Writer request = request_for(Api::kProduce, 3);
  request.null_text().int16(1).int32(kPatience).count(1).text(partition.topic).count(1).int32(partition.index);
  return read_request(request.bytes(batch).written());
}

std::optional<std::string> take_frame_from(Wire& wire) {
  std::string_view input = wire.received();
  std::optional<std::string> frame = take_frame(input);
  wire.consume(wire.received().size() - input.size());
  return frame;
}

bool take_reply(Wire& wire, std::string_view request, const std::function<void(std::string)>& read) {
  const std::string start(wire.received().substr(0, kBytesShown));
  try {
    std::optional<std::string> reply = take_frame_from(wire);
    if (!reply) {
      return false;
    }
    read(*std::move(reply));
    return true;
  } catch (const Malformed&) {
    throw std::runtime_error(
        fmt::format("cannot read the Kafka server's reply to samesink's request {}, which begins {}",
                    Reader(request).int16(), boost::algorithm::hex_lower(start)));
  }
}

void Client::exchange(std::string_view frame, const std::function<void(std::string)>& read) {
  const std::scoped_lock lock(mutex_);
  wire_.send(framed(frame));
  for (const auto deadline = std::chrono::steady_clock::now() + 2min; std::chrono::steady_clock::now() < deadline;) {
    if (take_reply(wire_, frame, read)) {
      return;
    }
    if (wire_.ended()) {
      broker_.require_alive(1s);
      throw std::runtime_error("the Kafka server has closed samesink's own connection; it must be Kafka 4");
    }
    throw_if_interrupted();
    Wire::await({&wire_}, -1, 50ms);
  }
  throw std::runtime_error("the Kafka server has not answered for two minutes");
}

void Client::call(const Writer& request, const std::function<void(Reader&)>& read) {
  Reader header(request.written());
  const auto api = static_cast<Api>(header.int16());
  exchange(request.written(), [&](const std::string& reply) {
    Reader in(reply);
    in.int32();
    in.flexible = is_flexible(api, header.int16());
    in.skip_tags();
    read(in);
  });
}

void Client::await(std::string_view what, const std::function<bool()>& is_so) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(kPatience);
  for (std::chrono::microseconds pause = 500us; !is_so();
       pause = std::min<std::chrono::microseconds>(pause * 5 / 4, 20ms)) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(fmt::format("the Kafka server has taken more than a minute to {}", what));
    }
    std::this_thread::sleep_for(pause);
  }
}

Reply Client::ask(const Request& request, const std::function<bool(const Reply&)>& is_final) {
  Reply reply;
  await("take a request", [&] {
    exchange(request.frame, [&](std::string frame) { reply = read_reply(request, std::move(frame)); });
    return is_final(reply);
  });
  return reply;
}

Reply Client::require(const Request& request) {
  Reply reply = ask(request, [](const Reply& one) { return std::ranges::none_of(one.errors, is_passing); });
  if (!reply.errors.empty() && !reply.has(0)) {
    throw std::runtime_error(fmt::format("the Kafka server has refused samesink's request {} with error {}",
                                         static_cast<int>(request.api), reply.errors.front()));
  }
  return reply;
}

void Client::warm_up() {
  const std::string name = "_samesink";
  create_topics({{name, 1}});
  for (const int of_transactions : {0, 1}) {
    await("start its coordinators", [&] {
      bool found = false;
      call(request_for(Api::kFindCoordinator, 1).text(name).int8(of_transactions), [&](Reader& in) {
        in.int32();
        found = in.int16() == 0;
      });
      return found;
    });
  }
  require(init_transactions(name, kPatience));
  Writer commit = request_for(Api::kOffsetCommit, 5);
  commit.text(name).int32(-1).text("").count(1).text(name).count(1).int32(0).int64(0).null_text();
  require(read_request(commit.written()));
  delete_groups();
  delete_topics();
}

Topics Client::topics() {
  Topics topics;
  call(request_for(Api::kMetadata, 1).count(-1), [&](Reader& in) {
    in.each([&] {
      in.int32();
      in.text();
      in.int32();
      in.text();
    });
    in.int32();
    in.each([&] {
      in.int16();
      const std::string name = in.text();
      const bool is_internal = in.int8() != 0;
      in.each([&] {
        in.take(10);
        skip_numbers(in);
        skip_numbers(in);
        if (!is_internal) {
          ++topics[name];
        }
      });
    });
  });
  return topics;
}

std::optional<std::int64_t> Client::first_offset(const Partition& partition) {
  constexpr std::int64_t kEarliest = -2;
  Writer request = request_for(Api::kListOffsets, 1);
  request.int32(-1).count(1).text(partition.topic).count(1).int32(partition.index).int64(kEarliest);
  std::optional<std::int64_t> offset;
  call(request, [&](Reader& in) {
    in.count();
    in.text();
    in.take(8);
    const bool is_served = in.int16() == 0;
    in.int64();
    offset = is_served ? std::optional(in.int64()) : std::nullopt;
  });
  return offset;
}

void Client::create_topics(const Topics& topics) {
  Writer request = request_for(Api::kCreateTopics, 2).count(std::ssize(topics));
  for (const auto& [name, partitions] : topics) {
    request.text(name).int32(partitions).int16(1).count(0).count(0);
  }
  request.int32(kPatience).int8(0);
  await("create topics", [&] {
    constexpr std::int16_t kNoBrokerYet = 38;
    bool has_broker = true;
    call(request, [&](Reader& in) {
      in.int32();
      in.each([&] {
        const std::string name = in.text();
        const std::int16_t error = in.int16();
        const std::string message = in.text();
        has_broker = has_broker && error != kNoBrokerYet;
        if (error != 0 && error != kNoBrokerYet) {
          throw UserError(fmt::format("Kafka cannot create the topic \"{}\": {}", name, message));
        }
      });
    });
    return has_broker;
  });
  for (const auto& topic : topics) {
    for (std::int32_t index = 0; index < topic.second; ++index) {
      await("create a topic", [&] { return first_offset({topic.first, index}).has_value(); });
    }
  }
}

void Client::make_topic(const std::string& topic) {
  call(request_for(Api::kMetadata, 4).count(1).text(topic).int8(1), [](Reader&) {});
}

void Client::await_changes() {
  // Changes reach the broker in order, so it has had the others once it has had these.
  const Topics marker = {{"_samesink_marker", 1}};
  create_topics(marker);
  delete_topics(marker);
}

void Client::delete_topics() { delete_topics(topics()); }

void Client::delete_topics(const Topics& all) {
  Writer request = request_for(Api::kDeleteTopics, 1).count(std::ssize(all));
  for (const auto& topic : all) {
    request.text(topic.first);
  }
  call(request.int32(kPatience), [](Reader&) {});
  // The broker hears of it after its controller has answered, and until then would write to the old logs.
  for (const auto& topic : all) {
    await("delete a topic", [&] { return !first_offset({topic.first, 0}); });
  }
}

Log Client::read(const Partition& partition) {
  std::optional<std::int64_t> first;
  await("serve a partition", [&] { return (first = first_offset(partition)).has_value(); });
  Log log(*first);
  std::size_t bytes = 0;
  await("give out a partition's records", [&] {
    Writer request = request_for(Api::kFetch, 4);
    request.int32(-1).int32(0).int32(0).int32(kFetchSize).int8(0).count(1).text(partition.topic).count(1);
    request.int32(partition.index).int64(log.end()).int32(kFetchSize);
    bool is_whole = false;
    call(request, [&](Reader& in) {
      in.take(8);
      in.text();
      in.take(8);
      const bool is_served = in.int16() == 0;
      const std::int64_t end = in.int64();
      in.int64();
      in.each([&] { in.take(16); });
      const std::string_view batches = in.bytes();
      require_sink_size(bytes += batches.size(), "the topic " + partition.topic);
      log.add(batches);
      is_whole = is_served && log.end() >= end;
    });
    return is_whole;
  });
  return log;
}

void Client::await_markers(const std::string& transaction) {
  await("end a transaction", [&] {
    std::string state;
    call(request_for(Api::kDescribeTransactions, 0).count(1).text(transaction).no_tags(), [&](Reader& in) {
      in.int32();
      in.count();
      in.int16();
      in.text();
      state = in.text();
    });
    return !state.starts_with("Prepare");
  });
}

std::set<std::string> Client::members_of(const std::string& group) {
  std::set<std::string> members;
  call(request_for(Api::kDescribeGroups, 0).count(1).text(group), [&](Reader& in) {
    in.take(6);
    for (int texts = 0; texts < 4; ++texts) {
      in.text();
    }
    in.each([&] {
      members.insert(in.text());
      in.text();
      in.text();
      in.bytes();
      in.bytes();
    });
  });
  return members;
}

void Client::remove_member(const std::string& group, const std::string& member, bool is_classic) {
  Writer request = request_for(is_classic ? Api::kLeaveGroup : Api::kConsumerGroupHeartbeat, 0);
  request.text(group).text(member);
  if (!is_classic) {
    request.int32(-1).null_text().null_text().int32(-1).count(-1).null_text().count(-1).no_tags();
  }
  call(request, [](Reader&) {});
}

void Client::delete_groups() {
  await("delete its groups", [&] {
    std::vector<std::string> groups;
    call(request_for(Api::kListGroups, 0), [&](Reader& in) {
      in.int16();
      in.each([&] {
        groups.push_back(in.text());
        in.text();
      });
    });
    for (const std::string& group : groups) {
      for (const std::string& member : members_of(group)) {
        remove_member(group, member, true);
      }
      call(request_for(Api::kDeleteGroups, 0).count(1).text(group), [](Reader&) {});
    }
    return groups.empty();
  });
}

}  // namespace samesink::kafka
