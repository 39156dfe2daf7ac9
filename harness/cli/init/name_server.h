#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// Gives each name that it is asked for an IPv4 address of its own, on loopback.
class NameServer {
 public:
  NameServer();

  [[nodiscard]] std::uint16_t port() const;
  /// The name that was given this address, or else the address itself.
  [[nodiscard]] std::string name_of(const std::string& host) const;

  /// Answers the queries that have come, and never waits.
  void serve();

 private:
  std::string answer(const std::string& query);

  UniqueFd socket_;
  std::vector<std::string> names_;  ///< In the order of their addresses.
};

}  // namespace samesink
