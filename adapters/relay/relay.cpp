#include "adapters/relay/relay.h"

#include <algorithm>
#include <stdexcept>

namespace samesink {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Most replies come sooner than the first look, so most requests cost the server no second query.
constexpr auto kFirstLook = 2ms;
constexpr auto kRarestLook = 16ms;
constexpr auto kGraceBeforeAbort = 200ms;
constexpr auto kLongestFarewell = 60s;

class Relay {
 public:
  Relay(Caller& caller, Backend& backend, Codec& codec)
      : caller_(caller), client_(caller.wire), backend_(backend), server_(backend.wire), codec_(codec) {}

  void run() {
    const bool orderly = converse();
    end_backend();
    while (orderly && client_.sending() && Wire::await({&client_}, caller_.stop)) {
      client_.consume(client_.received().size());
    }
  }

 private:
  /// False if the client is to get nothing more.
  bool converse() {
    while (true) {
      client_.send(take_replies());
      if (server_.ended()) {
        return true;
      }
      if (const std::optional<Request> request = take_request()) {
        if (!(request->effect ? exchange_through_gate(*request) : exchange(*request))) {
          return false;
        }
        if (request->closes) {
          return true;
        }
      } else if (client_.ended()) {
        return true;
      } else if (!Wire::await({&client_, &server_}, caller_.stop)) {
        return false;
      }
    }
  }

  std::optional<Request> take_request() {
    std::string_view input = client_.received();
    std::optional<Request> request = codec_.take_request(input);
    client_.consume(client_.received().size() - input.size());
    return request;
  }

  std::string_view take_replies() {
    std::string_view input = server_.received();
    const std::string_view replies = codec_.take_replies(input);
    server_.consume(replies.size());
    return replies;
  }

  bool exchange(const Request& request) {
    client_.send(request.own_answer);
    const std::optional<std::string> reply = ask_server(request);
    client_.send(reply.value_or(""));
    return reply.has_value();
  }

  bool exchange_through_gate(const Request& request) {
    if (!caller_.look(request.looks) || caller_.admit(*request.effect) != Ruling::kProceed) {
      return false;
    }
    if (!request.warning.empty()) {
      caller_.warn(request.warning);
    }
    std::optional<std::string> reply;
    if (caller_.carry_out([&] { reply = ask_server(request); }) != Ruling::kProceed || !reply) {
      return false;
    }
    client_.send(*reply);
    return true;
  }

  /// The whole reply, or as much as came before the server closed. Nothing if the request was given up.
  std::optional<std::string> ask_server(const Request& request) {
    server_.send(request.bytes);
    std::string reply;
    bool waiting = false;
    std::chrono::milliseconds interval = kFirstLook;
    Clock::time_point next_look = Clock::now() + interval;
    while ((codec_.reply_due() || server_.sending()) && !server_.ended()) {
      if (!Wire::await({&server_}, caller_.stop, interval) || (waiting && client_.hung_up())) {
        backend_.abort();
        end_backend();
        return std::nullopt;
      }
      reply += take_replies();
      check_message_size(reply.size());
      if (request.may_wait && !waiting && codec_.reply_due() && Clock::now() >= next_look) {
        waiting = backend_.is_waiting();
        if (waiting) {
          caller_.gate.waiting(caller_.id);
        }
        interval = std::min(interval * 2, kRarestLook);
        next_look = Clock::now() + interval;
      }
    }
    return reply;
  }

  /// PostgreSQL and Redis close their end only after they have undone and unlocked everything. MariaDB closes it
  /// first, so its sink waits for the rest.
  void end_backend() {
    server_.stop_sending();
    if (!await_end(kGraceBeforeAbort)) {
      backend_.abort();
      if (!await_end(kLongestFarewell)) {
        throw std::runtime_error("a sink's server is still busy a minute after its client went away");
      }
    }
  }

  bool await_end(std::chrono::milliseconds patience) {
    const Clock::time_point deadline = Clock::now() + patience;
    while (!server_.ended() && Clock::now() < deadline) {
      server_.consume(server_.received().size());
      Wire::await({&server_}, -1, kGraceBeforeAbort);
    }
    return server_.ended();
  }

  Caller& caller_;
  Wire& client_;
  Backend& backend_;
  Wire& server_;
  Codec& codec_;
};

}  // namespace

void relay(Caller& caller, Backend& backend, Codec& codec) { Relay(caller, backend, codec).run(); }

}  // namespace samesink
