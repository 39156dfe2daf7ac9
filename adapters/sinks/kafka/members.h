#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "adapters/relay/gate.h"
#include "adapters/sinks/kafka/client.h"

namespace samesink::kafka {

/// Who has a place in which consumer group. One whose run has ended would hold up the next for its whole session, so
/// it is removed at once. Any thread may call this.
class Members {
 public:
  Members(Client& client, Gate& gate) : client_(client), gate_(gate) {}

  /// Before the request goes to the broker.
  void note(const Request& request, Gate::Client from);
  void note(const Request& request, const Reply& reply, Gate::Client from);

  [[nodiscard]] bool any() const;
  /// Whether a run that is alive has yet to get its share of the partitions.
  [[nodiscard]] bool any_joining() const;

  /// Removes those whose runs have ended.
  void remove_ended();
  /// Removes them all. Those that are alive are expected to join again.
  void remove_all();
  /// The same once no run is alive.
  void forget();

 private:
  struct Member {
    Gate::Client client = 0;
    bool is_classic = true;
    bool has_share = false;
  };

  Client& client_;
  Gate& gate_;
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Member> members_;  ///< By group and id.
  std::map<std::string, Gate::Client> joining_;                    ///< By group.
  std::set<std::string> groups_;
};

}  // namespace samesink::kafka
