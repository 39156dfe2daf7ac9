#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "adapters/relay/wire.h"
#include "adapters/sources/source.h"
#include "harness/machine/tracer/network.h"

namespace samesink {

/// The sender of `http` sources. It posts one record at a time, and each again until it gets a 2xx. It never waits, so
/// that what has been acknowledged is known at every point of a run.
class Webhooks {
 public:
  struct Hook {
    const Endpoint* url = nullptr;
    std::string body;
  };
  /// Those not yet acknowledged, which are part of a state.
  using Queue = std::deque<Hook>;

  explicit Webhooks(Network& network) : network_(network) {}

  void add(Hook hook) { queue_.push_back(std::move(hook)); }
  [[nodiscard]] const Queue& queue() const { return queue_; }
  /// Forgets its connections too. No service is alive.
  void reset(Queue queue);

  /// Takes in what the service has answered so far.
  void read_replies();
  /// Posts the next record, unless one is under way, if one of `threads` listens at its address.
  void post(const std::vector<pid_t>& threads);
  /// Set once one record has been refused many times in a row.
  [[nodiscard]] std::string trouble() const;

 private:
  void end_exchange(std::optional<int> status);
  void note_refusal(std::string how);

  Network& network_;
  Queue queue_;
  std::optional<Wire> under_way_;
  /// Answered, and kept open so that the service can finish its reply.
  std::list<Wire> answered_;
  std::size_t refusals_ = 0;
  std::string last_refusal_;
  std::chrono::steady_clock::time_point next_try_;
};

}  // namespace samesink
