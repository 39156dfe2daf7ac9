#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "adapters/os/unique_fd.h"
#include "adapters/relay/gate.h"
#include "adapters/relay/wire.h"

namespace samesink {

/// One connection from the pipeline.
struct Caller {
  Wire wire;
  Gate& gate;
  Gate::Client id;
  int stop;  ///< For `Wire::await`: readable once the connection must end.
  std::function<void(const std::string&)> warn;

  /// `Gate::admit`, which deals with `Ruling::kDefer` itself.
  [[nodiscard]] Ruling admit(const Effect& request);
  /// Does the `work` of an admitted request and then calls `Gate::finish`, even if the work throws.
  [[nodiscard]] Ruling carry_out(const std::function<void()>& work);
  /// Takes each through the gate. False if the connection must end.
  [[nodiscard]] bool look(const std::vector<Effect>& looks);
};

/// A port on 127.0.0.1 that tells the gate of each connection and serves it on a thread of its own.
/// Declare it after everything that `serve` uses, so that its threads end first.
class Listener {
 public:
  using Serve = std::function<void(Caller&)>;

  Listener(Gate& gate, Serve serve);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] std::uint16_t port() const { return port_; }

  /// Ends every connection, accepted or not, and waits for `serve` to return from each. Then as `rethrow_failure`.
  void close_connections();

  /// Throws the first exception that any of the threads has met.
  void rethrow_failure() const;

  /// Whatever any connection has had to `warn` of so far, once each.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Connection {
    std::thread thread;
    std::atomic<bool> over = false;
  };

  void accept_until_closed();
  void start(UniqueFd socket);
  void join_connections();
  void hold_failure();

  Gate& gate_;
  Serve serve_;
  UniqueFd socket_;
  std::uint16_t port_;
  UniqueFd stop_connections_;
  UniqueFd stop_accepting_;
  std::mutex accepting_;  ///< Keeps `Gate::connected` in the order of acceptance, and guards `connections_`.
  std::list<Connection> connections_;
  mutable std::mutex failing_;
  std::exception_ptr failure_;
  mutable std::mutex warning_;
  std::set<std::string> warnings_;
  std::thread acceptor_;
};

}  // namespace samesink
