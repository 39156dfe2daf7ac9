#include "adapters/relay/socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <memory>
#include <system_error>

#include "adapters/os/files.h"

namespace samesink {
namespace {

void send_without_delay(int socket) {
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

std::uint16_t local_port(int socket) {
  // The port has the same place in both families of address.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw_errno("cannot tell a socket's port");
  }
  return ntohs(address.sin6_port);
}

UniqueFd accept_waiting(int listener) {
  UniqueFd socket(static_cast<int>(TEMP_FAILURE_RETRY(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC))));
  if (socket.valid()) {
    send_without_delay(socket.get());
  } else if (errno != EAGAIN && errno != ECONNABORTED) {
    throw_errno("cannot accept the pipeline's connection");
  }
  return socket;
}

UniqueFd connect_tcp(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found); error != 0) {
    throw std::runtime_error(fmt::format("cannot find {}: {}", host, ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    UniqueFd socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (socket.valid() && TEMP_FAILURE_RETRY(::connect(socket.get(), address->ai_addr, address->ai_addrlen)) == 0) {
      send_without_delay(socket.get());
      return socket;
    }
  }
  throw_errno(fmt::format("cannot reach the sink's server at {}:{}", host, port));
}

UniqueFd connect_unix(const std::string& path) {
  UniqueFd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (!socket.valid() ||
      TEMP_FAILURE_RETRY(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) != 0) {
    throw_errno("cannot reach the sink's server");
  }
  return socket;
}

bool can_connect(const std::function<UniqueFd()>& dial) {
  try {
    return dial().valid();
  } catch (const std::system_error&) {
    return false;
  }
}

FolderAlias::FolderAlias(const std::filesystem::path& folder) : folder_(open_file(folder, O_PATH | O_DIRECTORY)) {}

std::string FolderAlias::path() const { return fmt::format("/proc/self/fd/{}", folder_.get()); }

}  // namespace samesink
