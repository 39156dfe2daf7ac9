#include "adapters/relay/ports.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "adapters/os/files.h"
#include "adapters/relay/socket.h"

namespace samesink {
namespace {

constexpr const char* kFailure = "cannot listen on 127.0.0.1";

/// Invalid if the port is claimed already. An abstract socket's name is seen by just the processes that share our
/// ports.
UniqueFd claim(std::uint16_t port) {
  UniqueFd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[1], "samesink-port-{}", port);
  if (socket.valid() && ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return socket;
  }
  if (errno != EADDRINUSE) {
    throw_errno(kFailure);
  }
  return {};
}

struct FreePort {
  std::uint16_t number = 0;
  UniqueFd bound;
  UniqueFd claim;
};

FreePort take_free_port() {
  const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  FreePort port;
  while (!port.claim.valid()) {
    port.bound = UniqueFd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!port.bound.valid() ||
        ::bind(port.bound.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw_errno(kFailure);
    }
    port.number = local_port(port.bound.get());
    port.claim = claim(port.number);
  }
  return port;
}

}  // namespace

UniqueFd listen_on_loopback() {
  UniqueFd socket = take_free_port().bound;
  if (::listen(socket.get(), SOMAXCONN) != 0) {
    throw_errno(kFailure);
  }
  return socket;
}

ReservedPort reserve_port() {
  FreePort port = take_free_port();
  // Two sockets that both set it may share a port, if only one of them listens.
  if (const int on = 1; ::setsockopt(port.bound.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
    throw_errno(kFailure);
  }
  return {port.number, std::move(port.bound)};
}

ReservedPort reserve_unbound_port() {
  FreePort port = take_free_port();
  return {port.number, std::move(port.claim)};
}

}  // namespace samesink
