#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace samesink {

// What /proc tells of sockets, which it names like "socket:[7]".

enum class SocketEnd { kListening, kRemote };

/// Those that have `port` at that end.
[[nodiscard]] std::set<std::string> sockets_on(std::uint16_t port, SocketEnd end, bool datagram);

/// Those that have an abstract address, spelt with an @.
[[nodiscard]] std::set<std::string> sockets_named(const std::string& name);

/// Whether any of the threads has one of the sockets open.
[[nodiscard]] bool holds_any(const std::vector<pid_t>& threads, const std::set<std::string>& sockets);

/// Whether any of them waits for TCP connections on that port.
[[nodiscard]] bool listens_on(const std::vector<pid_t>& threads, std::uint16_t port);

}  // namespace samesink
