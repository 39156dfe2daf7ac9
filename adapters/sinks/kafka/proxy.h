#pragma once

#include "adapters/relay/listener.h"
#include "adapters/sinks/kafka/contents.h"
#include "adapters/sinks/kafka/members.h"

namespace samesink::kafka {

/// What the connections to one broker share.
struct Cluster {
  Cluster(const Installation& installation, const SinkContext& context, std::uint16_t port, Topics topics)
      : broker(installation, context.scratch, port),
        contents(client, *context.gate, std::move(topics)),
        members(client, *context.gate) {}

  Broker broker;
  Client client{broker};
  Contents contents;
  Members members;
};

/// Carries one connection's requests to the broker until it ends. The broker itself answers a connection's requests
/// one at a time, so nothing is lost by doing the same.
void serve_connection(Caller& caller, Cluster& cluster, const Labeller& label);

}  // namespace samesink::kafka
