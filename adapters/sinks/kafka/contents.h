#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "adapters/sinks/kafka/client.h"
#include "adapters/sinks/kafka/journal.h"

namespace samesink::kafka {

/// What a broker holds. Every change goes through here, so that it can be made again. Any thread may call it.
///
/// A broker never forgets a transactional id, and clients can tell one that is new. So after each restore they stand
/// under fresh names, with fresh producer ids, and requests are translated.
class Contents {
 public:
  /// Creates `topics`.
  Contents(Client& client, Gate& gate, Topics topics);

  /// Whether `apply` is the way for it.
  [[nodiscard]] static bool takes(const Request& request);
  /// Returns once all that it does has been done.
  [[nodiscard]] Reply apply(const Request& request, Gate::Client from);
  void publish(const std::string& topic, const std::vector<Message>& messages);

  void set_clock(std::chrono::nanoseconds ahead) { ahead_ = ahead; }
  /// Aborts the transactions whose time has run out by the pipeline's clock.
  void expire();
  /// Aborts those of ended runs that `is_in_the_way`, as their timeout would after a wait.
  void clear_the_way(const std::function<bool(const Journal::Transaction&)>& is_in_the_way);
  /// Whether a run that is alive has a transaction open.
  [[nodiscard]] bool has_live_transaction() const;
  /// No run is alive any more.
  void disown();

  /// Every topic's partitions.
  [[nodiscard]] std::map<std::string, std::vector<Log>> read();
  [[nodiscard]] std::shared_ptr<const SinkState> capture();
  void restore(const SinkState& state);

 private:
  struct State;

  [[nodiscard]] Journal::Time now() const { return std::chrono::system_clock::now() + ahead_.load(); }
  [[nodiscard]] std::string name_on_broker(const std::string& transaction) const;
  /// With `from_outside`, it is no longer a group's member that commits.
  [[nodiscard]] Request translated(const Request& request, bool from_outside) const;
  /// The broker answers some requests before it has done all that they ask.
  void await_outcome(const Request& request);
  [[nodiscard]] bool is_orphan(const Journal::Transaction& transaction) const;
  void abort_if(const std::function<bool(const Journal::Transaction&)>& test);
  void empty();
  void create_missing(Topics wanted);
  void replay(const Journal::Entry& entry);

  Client& client_;
  Gate& gate_;
  const Topics declared_;
  std::atomic<std::chrono::nanoseconds> ahead_{};
  mutable std::recursive_mutex mutex_;
  Journal journal_;
  std::size_t restores_ = 0;
  std::map<std::int64_t, std::int64_t> producers_;  ///< The broker's ids for those that clients were given earlier.
};

}  // namespace samesink::kafka
