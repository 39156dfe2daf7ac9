#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "adapters/relay/wire.h"
#include "adapters/sinks/kafka/batches.h"
#include "adapters/sinks/kafka/broker.h"
#include "adapters/sinks/kafka/protocol.h"

namespace samesink::kafka {

/// The next whole frame that has been received.
[[nodiscard]] std::optional<std::string> take_frame_from(Wire& wire);

/// Gives `read` the next whole frame, if one has been received. If that is malformed, the error says what `request` was
/// and how the reply begins, and is no Malformed, which would be held against the pipeline's connection.
[[nodiscard]] bool take_reply(Wire& wire, std::string_view request, const std::function<void(std::string)>& read);

/// The header of a request of our own, to which its body is added.
[[nodiscard]] Writer request_for(Api api, std::int16_t version);

/// Our own connection to the broker. A change has taken effect when its method returns. Any thread may call it.
class Client {
 public:
  explicit Client(const Broker& broker) : broker_(broker), wire_(broker.dial()) {}

  /// Sends a request until `is_final` says so of its reply. Throws if that takes a minute.
  Reply ask(const Request& request, const std::function<bool(const Reply&)>& is_final);
  /// The same, until the broker has caught up. Throws if it refuses.
  Reply require(const Request& request);

  /// Has the broker make its own topics and load its code, which the first trial would otherwise wait for.
  void warm_up();

  /// Less the broker's own.
  [[nodiscard]] Topics topics();
  void create_topics(const Topics& topics);
  /// As a client's first use of it does, if it is missing.
  void make_topic(const std::string& topic);
  /// Until the broker serves what its controller has been told so far.
  void await_changes();
  /// All of them.
  void delete_topics();
  [[nodiscard]] Log read(const Partition& partition);

  /// Until the markers of its last transaction are written, which is after the broker has answered.
  void await_markers(const std::string& transaction);

  [[nodiscard]] std::set<std::string> members_of(const std::string& group);
  /// `is_classic` unless it joined by ConsumerGroupHeartbeat.
  void remove_member(const std::string& group, const std::string& member, bool is_classic);
  /// All of them, with their members and offsets.
  void delete_groups();

 private:
  void exchange(std::string_view frame, const std::function<void(std::string)>& read);
  /// Calls `read` with the body of the reply to `request`.
  void call(const Writer& request, const std::function<void(Reader&)>& read);
  void delete_topics(const Topics& all);
  void await(std::string_view what, const std::function<bool()>& is_so);
  /// Nothing if the broker does not serve that partition.
  [[nodiscard]] std::optional<std::int64_t> first_offset(const Partition& partition);

  const Broker& broker_;
  std::mutex mutex_;
  Wire wire_;
};

/// For an id that is in use, this aborts its open transaction.
[[nodiscard]] Request init_transactions(const std::string& transaction, std::int32_t timeout);
[[nodiscard]] Request produce(const Partition& partition, std::string_view batch);

}  // namespace samesink::kafka
