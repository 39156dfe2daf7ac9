#pragma once

#include "adapters/relay/label.h"
#include "adapters/sinks/http/exchange.h"
#include "adapters/sinks/python/host.h"
#include "adapters/sinks/sink.h"

namespace samesink::python {

/// A server that lives in a `Host`, behind our own HTTP proxy. The script says what each request is, and answers it.
class HostedServer : public Sink {
 public:
  HostedServer(const std::string& name, const Installation& installation, const SinkContext& context);

  Snapshot snapshot() override;
  [[nodiscard]] std::uint16_t port() const override { return listener_.port(); }
  void quiesce() override;
  void require_alive() const override;
  std::shared_ptr<const SinkState> capture(bool mid_run) override;
  void restore(const SinkState& state) override;
  bool set_clock(std::chrono::nanoseconds ahead) override { return host_.clock().set(ahead); }

 protected:
  [[nodiscard]] Host& host() { return host_; }

 private:
  std::optional<http::Response> answer(Caller& caller, const http::Request& request);
  /// Nothing if the client has gone while the request was kept waiting.
  std::optional<http::Response> apply(Caller& caller, Json head, const std::string& body);
  std::optional<http::Response> refuse(Ruling ruling, Json head, const std::string& body);

  Labeller label_;
  Host host_;
  Listener listener_;
};

}  // namespace samesink::python
