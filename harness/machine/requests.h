#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "adapters/relay/gate.h"
#include "harness/machine/tracer/alarm.h"

namespace samesink {

/// The gate as proxies see it. It carries their calls over to the worker's thread, which alone makes decisions.
class Requests : public Gate {
 public:
  struct Message {
    enum class Kind { kAdmit, kWaiting, kFinish, kPolled };

    Kind kind = Kind::kAdmit;
    Client client = 0;
    int run = 0;
    Effect request;
    bool taken = false;
    std::optional<Ruling> ruling;
  };
  using Ticket = std::shared_ptr<Message>;

  [[nodiscard]] Client connected(std::uint16_t port) override;
  [[nodiscard]] Ruling admit(Client client, const Effect& request) override;
  void waiting(Client client) override;
  [[nodiscard]] Ruling finish(Client client) override;
  void polled(Client client, const std::string& sink) override;
  [[nodiscard]] bool is_gone(Client client) override;

  // For the worker's thread. While it is closed, new connections pass freely: they are our own commands'.

  void open(const Alarm& alarm);
  /// `run` is about to connect. Returns once the other run's connections to that port have been accepted.
  void expect(std::uint16_t port, int run);
  [[nodiscard]] std::vector<Ticket> take();
  void answer(const Ticket& ticket, Ruling ruling);
  /// Has the request's connection closed, and returns the ticket on which the same request then waits.
  [[nodiscard]] Ticket defer(const Ticket& ticket);
  /// Lets a request go, and returns once the server has applied it or made it wait.
  void let_through(const Ticket& ticket);
  /// Drops the run's requests, now and from now on.
  void dismiss(int run);
  void close();
  /// Call once the sinks have closed the runs' connections.
  void forget_connections();

 private:
  static constexpr int kDismissed = -1;

  [[nodiscard]] Ruling ask(Message message);
  /// Answers, and returns that client's next message. Null if none comes in time.
  [[nodiscard]] Ticket answer_and_await(const Ticket& ticket, Ruling ruling);
  /// For a message that needs no answer.
  void tell(Message message);

  std::mutex mutex_;
  std::condition_variable answered_;
  const Alarm* alarm_ = nullptr;
  std::map<std::uint16_t, std::deque<int>> expected_;
  std::map<Client, int> runs_;
  Client last_client_ = 0;
  bool closing_ = false;
  std::vector<Ticket> open_tickets_;
};

}  // namespace samesink
