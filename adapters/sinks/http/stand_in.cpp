#include "adapters/sinks/http/stand_in.h"

#include <fmt/core.h>
#include <httplib.h>

#include <csignal>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/relay/socket.h"

namespace samesink::http {
namespace {

/// Whether a header says how one connection carries the message, and so is not passed on.
bool is_about_transport(const std::string& name) {
  return any_glob_matches({"connection", "keep-alive", "content-length", "content-encoding", "accept-encoding",
                           "transfer-encoding", "expect"},
                          lower_case(name));
}

}  // namespace

void StandIn::start() {
  SpawnOptions options = options_();
  port_ = reserve_unbound_port();
  options.environment["PORT"] = std::to_string(port_.number);
  log_ = memory_file();
  options.output = options.errors = log_.get();
  options.stop_signal = SIGTERM;
  process_.emplace(options);
  await_server(*process_, "stand-in", log_.get(),
               [&] { return can_connect([&] { return connect_tcp("127.0.0.1", std::to_string(port_.number)); }); });
}

Response StandIn::forward(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (!process_) {
    start();
  }
  httplib::Request sent;
  sent.method = request.method;
  sent.path = request.target;
  sent.body = request.body;
  for (const auto& [name, value] : request.headers) {
    if (!is_about_transport(name)) {
      sent.set_header(name, value);
    }
  }
  httplib::Client client("127.0.0.1", port_.number);
  client.set_url_encode(false);
  client.set_read_timeout(std::chrono::minutes(1));
  const httplib::Result reply = client.send(sent);
  if (!reply) {
    throw UserError(fmt::format("the stand-in server gave no reply to {} {}", request.method, request.path),
                    "it printed:\n" + last_lines_in(log_.get()));
  }
  Response response{.status = reply->status, .body = reply->body};
  for (const auto& [name, value] : reply->headers) {
    if (lower_case(name) == "content-type") {
      response.content_type = value;
    } else if (!is_about_transport(name)) {
      response.headers.emplace_back(name, value);
    }
  }
  return response;
}

void StandIn::stop() {
  const std::scoped_lock lock(mutex_);
  process_.reset();
}

}  // namespace samesink::http
