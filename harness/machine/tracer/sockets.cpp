#include "harness/machine/tracer/sockets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "adapters/os/files.h"
#include "harness/machine/tracer/links.h"

namespace samesink {

std::set<std::string> sockets_on(std::uint16_t port, SocketEnd end, bool datagram) {
  std::set<std::string> sockets;
  for (const char* version : {"", "6"}) {
    std::istringstream lines(
        try_read_file(fmt::format("/proc/net/{}{}", datagram ? "udp" : "tcp", version)).value_or(""));
    for (std::string line; std::getline(lines, line);) {
      std::array<std::string, 10> fields;
      std::istringstream words(line);
      std::ranges::for_each(fields, [&](std::string& field) { words >> field; });
      if (fields[end == SocketEnd::kRemote ? 2 : 1].ends_with(fmt::format(":{:04X}", port)) &&
          (datagram || end == SocketEnd::kRemote || fields[3] == "0A")) {
        sockets.insert(fmt::format("socket:[{}]", fields[9]));
      }
    }
  }
  return sockets;
}

std::set<std::string> sockets_named(const std::string& name) {
  std::set<std::string> sockets;
  std::istringstream lines(try_read_file("/proc/net/unix").value_or(""));
  for (std::string line; std::getline(lines, line);) {
    std::array<std::string, 7> fields;
    std::istringstream words(line);
    std::ranges::for_each(fields, [&](std::string& field) { words >> field; });
    if (line.ends_with(" " + name)) {
      sockets.insert(fmt::format("socket:[{}]", fields[6]));
    }
  }
  return sockets;
}

bool holds_any(const std::vector<pid_t>& threads, const std::set<std::string>& sockets) {
  return !sockets.empty() && std::ranges::any_of(threads, [&](pid_t thread) {
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", thread), gone), end; entry != end;
         entry.increment(gone)) {
      if (sockets.contains(read_link(entry->path()).value_or(""))) {
        return true;
      }
    }
    return false;
  });
}

bool listens_on(const std::vector<pid_t>& threads, std::uint16_t port) {
  return holds_any(threads, sockets_on(port, SocketEnd::kListening, false));
}

}  // namespace samesink
