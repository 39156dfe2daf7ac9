#pragma once

#include <cstdint>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// A listening socket on a free port of 127.0.0.1. Accepting from it never blocks.
[[nodiscard]] UniqueFd listen_on_loopback();

/// A port of 127.0.0.1 that is kept, while this lives, for a server that has yet to start.
struct ReservedPort {
  std::uint16_t number = 0;
  UniqueFd hold;
};

/// For a server that sets SO_REUSEADDR. The kernel gives the port to nobody else.
[[nodiscard]] ReservedPort reserve_port();
/// For a server that may not set it, so that the port must be left unbound. No samesink takes it.
[[nodiscard]] ReservedPort reserve_unbound_port();

}  // namespace samesink
