#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "adapters/relay/gate.h"
#include "adapters/sinks/kafka/protocol.h"

namespace samesink::kafka {

/// The requests that have changed a broker, in order, and what they add up to. Making them again on an empty broker
/// gives the same offsets, aborted records and markers included. Names and producer ids are as clients know them.
class Journal {
 public:
  using Time = std::chrono::system_clock::time_point;
  using Offsets = std::map<std::pair<std::string, Partition>, std::int64_t>;  ///< By group and partition.

  struct Entry {
    Request request;
    std::int64_t producer = -1;  ///< That an InitProducerId was given.
    Topics topics;               ///< Those that an administrator's request met, some of which a mere question has made.
  };
  struct Transaction {
    std::size_t inits = 0;  ///< Which a client can tell from its epoch.
    std::chrono::milliseconds timeout{};
    // While it is open.
    std::optional<Time> began;
    Gate::Client owner = 0;  ///< 0 once its run has ended.
    std::set<Partition> partitions;
    Offsets offsets;
  };

  /// Leaves out a request that changes nothing, or that was refused.
  void add(const Request& request, const Reply& reply, Gate::Client client, Time now, Topics topics = {});
  /// No run is alive any more.
  void disown();

  [[nodiscard]] const std::vector<std::shared_ptr<const Entry>>& entries() const { return entries_; }
  [[nodiscard]] const std::map<std::string, Transaction>& transactions() const { return transactions_; }
  /// Of all that a run could learn, apart from the topics and their records.
  [[nodiscard]] Digest digest() const;
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void follow(Transaction& transaction, const Request& request, Gate::Client client, Time now);

  std::vector<std::shared_ptr<const Entry>> entries_;
  std::map<std::string, Transaction> transactions_;
  Offsets committed_;
  Digest deletions_;  ///< Of groups and offsets, with what was committed at the time.
  std::size_t bytes_ = 0;
};

}  // namespace samesink::kafka
