#include "adapters/sinks/kafka/proxy.h"

#include <fmt/core.h>

#include <algorithm>

namespace samesink::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookAround = 50ms;
// A retry that means to commit its predecessor's transaction may begin to read a moment before it does.
constexpr auto kTimeToResume = 1s;

std::string warning_of(const Request& request) {
  switch (request.api) {
    case Api::kAlterConfigs:
    case Api::kIncrementalAlterConfigs:
      return "the pipeline changes Kafka's settings, which are not compared, nor put back between trials";
    case Api::kDescribeTransactions:
    case Api::kListTransactions:
      return "the pipeline asks Kafka about transactions, and finds them under other ids than it gave them";
    case Api::kShareFetch:
      return "the pipeline reads through a share group, whose acknowledgements are neither points nor put back";
    default:
      return {};
  }
}

class Connection {
 public:
  Connection(Caller& caller, Cluster& cluster, const Labeller& label)
      : caller_(caller), gate_(caller.gate), cluster_(cluster), label_(label), broker_(cluster.broker.dial()) {}

  void serve() {
    while (true) {
      if (std::optional<std::string> frame = take_frame_from(caller_.wire)) {
        if (!exchange(read_request(*std::move(frame)))) {
          return;
        }
      } else if (caller_.wire.ended() || !Wire::await({&caller_.wire}, caller_.stop)) {
        return;
      }
    }
  }

 private:
  /// False if the client is to get nothing more.
  bool exchange(const Request& request) {
    if (const std::string warning = warning_of(request); !warning.empty()) {
      caller_.warn(warning);
    }
    cluster_.members.remove_ended();
    cluster_.members.note(request, caller_.id);
    const std::optional<Reply> reply = Contents::takes(request) ? change(request) : relay(request);
    if (reply && request.wants_reply) {
      caller_.wire.send(framed(reply->frame));
    }
    return reply.has_value();
  }

  std::optional<Reply> change(const Request& request) {
    std::optional<Reply> reply;
    const auto apply = [&] {
      cluster_.contents.expire();
      reply = cluster_.contents.apply(request, caller_.id);
    };
    if (const std::optional<Effect> effect = effect_of(request, label_)) {
      if (caller_.admit(*effect) != Ruling::kProceed || caller_.carry_out(apply) != Ruling::kProceed) {
        return std::nullopt;
      }
    } else if (!gate_.is_gone(caller_.id)) {
      apply();
    }
    return reply;
  }

  std::optional<Reply> relay(const Request& request) {
    if (request.api == Api::kFetch || request.api == Api::kOffsetFetch) {
      cluster_.contents.expire();
    }
    std::optional<Reply> reply = ask_broker(request);
    if (reply && reply->has(kUnstableOffsets)) {
      cluster_.contents.clear_the_way([&](const Journal::Transaction& transaction) {
        return std::ranges::any_of(transaction.offsets,
                                   [&](const auto& offset) { return offset.first.first == request.group; });
      });
      reply = ask_broker(request);
    }
    if (!reply) {
      return std::nullopt;
    }
    cluster_.members.note(request, *reply, caller_.id);
    if (request.api == Api::kFetch) {
      uncover(reply->held_back);
    }
    // Only the reply tells a look from an empty poll, so it is the reply that waits for its turn.
    const std::vector<Effect> looks = looks_of(request, *reply, label_);
    if (looks.empty() && request.api != Api::kMetadata && request.api != Api::kApiVersions) {
      gate_.polled(caller_.id, request.api == Api::kFetch ? label_.sink : "");
    }
    return caller_.look(looks) ? reply : std::nullopt;
  }

  /// Ends the transactions of ended runs that keep hiding records from this reader.
  void uncover(const std::vector<Partition>& held_back) {
    const auto now = std::chrono::steady_clock::now();
    // A session's later replies leave out the partitions that have not changed.
    for (const Partition& partition : held_back) {
      held_back_since_.emplace(partition, now);
    }
    std::erase_if(held_back_since_, [&](const auto& held) {
      const bool is_time = now - held.second >= kTimeToResume;
      if (is_time) {
        cluster_.contents.clear_the_way(
            [&](const Journal::Transaction& transaction) { return transaction.partitions.contains(held.first); });
      }
      return is_time;
    });
  }

  std::optional<Reply> ask_broker(const Request& request) {
    broker_.send(framed(request.frame));
    for (auto look_at = std::chrono::steady_clock::now() + kLookAround; !broker_.ended();) {
      // Whoever it has made a member must be known, even if its run has ended.
      const bool goes_on = Wire::await({&broker_}, caller_.stop, kLookAround);
      if (!goes_on && request.api == Api::kJoinGroup) {
        Wire::await({&broker_}, -1, kLookAround);
      }
      if (std::optional<std::string> frame = take_frame_from(broker_)) {
        return read_reply(request, *std::move(frame));
      }
      if (!goes_on) {
        break;
      }
      if (std::chrono::steady_clock::now() >= look_at) {
        look_at += kLookAround;
        gate_.polled(caller_.id, "");
        cluster_.members.remove_ended();
      }
    }
    return std::nullopt;
  }

  Caller& caller_;
  Gate& gate_;
  Cluster& cluster_;
  const Labeller& label_;
  Wire broker_;
  std::map<Partition, std::chrono::steady_clock::time_point> held_back_since_;
};

}  // namespace

void serve_connection(Caller& caller, Cluster& cluster, const Labeller& label) {
  try {
    Connection(caller, cluster, label).serve();
  } catch (const Malformed&) {
    caller.warn(fmt::format("a connection to sink {} was closed, because it did not speak plain Kafka", label.sink));
  }
}

}  // namespace samesink::kafka
