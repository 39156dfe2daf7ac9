#include "harness/machine/service/webhooks.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <system_error>

#include "adapters/relay/socket.h"
#include "harness/machine/tracer/sockets.h"

namespace samesink {
namespace {

constexpr std::size_t kMostRefusals = 12;
constexpr std::chrono::milliseconds kBackOff{30};

std::string request_for(const Webhooks::Hook& hook) {
  return fmt::format(
      "POST {} HTTP/1.1\r\nHost: {}:{}\r\nUser-Agent: samesink\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      hook.url->target, hook.url->host, hook.url->port,
      nlohmann::json::accept(hook.body) ? "application/json" : "text/plain", hook.body.size(), hook.body);
}

/// Nothing until the reply's first line is whole, and 0 if that is not HTTP.
std::optional<int> status_in(std::string_view reply) {
  const std::size_t end = reply.find('\n');
  if (end == std::string_view::npos) {
    return std::nullopt;
  }
  int status = 0;
  if (const std::size_t space = reply.find(' '); reply.starts_with("HTTP/") && space < end) {
    std::from_chars(reply.data() + space + 1, reply.data() + end, status);
  }
  return status;
}

void move_bytes(Wire& wire) { Wire::await({&wire}, -1, std::chrono::milliseconds(0)); }

}  // namespace

void Webhooks::reset(Queue queue) {
  queue_ = std::move(queue);
  under_way_.reset();
  answered_.clear();
  refusals_ = 0;
  network_.expect_reply(0, "");
}

void Webhooks::read_replies() {
  std::erase_if(answered_, [](Wire& wire) {
    move_bytes(wire);
    wire.consume(wire.received().size());
    return wire.ended();
  });
  if (under_way_) {
    move_bytes(*under_way_);
    if (const std::optional<int> status = status_in(under_way_->received()); status || under_way_->ended()) {
      end_exchange(status);
    }
  }
}

void Webhooks::end_exchange(std::optional<int> status) {
  answered_.push_back(*std::exchange(under_way_, std::nullopt));
  network_.expect_reply(0, "");
  if (status.value_or(0) / 100 == 2) {
    queue_.pop_front();
    refusals_ = 0;
    return;
  }
  note_refusal(status ? fmt::format("status {}", *status) : "no reply");
}

void Webhooks::note_refusal(std::string how) {
  last_refusal_ = std::move(how);
  next_try_ = std::chrono::steady_clock::now() + kBackOff * ++refusals_;
}

void Webhooks::post(const std::vector<pid_t>& threads) {
  if (under_way_ || queue_.empty() || std::chrono::steady_clock::now() < next_try_) {
    return;
  }
  const Endpoint& url = *queue_.front().url;
  // Somebody else's server may have that port.
  if (!listens_on(threads, url.port)) {
    return;
  }
  UniqueFd socket;
  try {
    socket = connect_tcp(url.host == "[::1]" ? "::1" : url.host, std::to_string(url.port));
  } catch (const std::system_error& error) {
    note_refusal(error.code().message());
    return;
  }
  network_.expect_reply(local_port(socket.get()), url.target.substr(0, url.target.find('?')));
  under_way_.emplace(std::move(socket)).send(request_for(queue_.front()));
}

std::string Webhooks::trouble() const {
  return refusals_ < kMostRefusals
             ? ""
             : fmt::format("refused one webhook {} times, the last with {}", refusals_, last_refusal_);
}

}  // namespace samesink
