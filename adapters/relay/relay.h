#pragma once

#include <functional>

#include "adapters/relay/codec.h"
#include "adapters/relay/listener.h"
#include "adapters/relay/wire.h"

namespace samesink {

/// The server's side of one connection.
struct Backend {
  Wire wire;
  std::function<bool()> is_waiting;  ///< Whether the request in flight sleeps, or is blocked by another connection.
  std::function<void()> abort;       ///< Makes the server give that request up.
};

/// Carries requests through the gate to the server, and replies back, until either side or the gate ends it.
/// Returns only when the server has closed its end of the connection, so nothing can commit late.
void relay(Caller& caller, Backend& backend, Codec& codec);

}  // namespace samesink
