#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// Gives each name that it is asked for an IPv4 address of its own, on loopback.
class NameServer {
 public:
  NameServer();

  [[nodiscard]] std::uint16_t port() const;
  /// The name that was given this address, or else the address itself.
  [[nodiscard]] std::string name_of(const std::string& host) const {
    return names_.contains(host) ? names_.at(host) : host;
  }

  /// Answers the queries that have come, and never waits.
  void serve();

 private:
  std::string answer(const std::string& query);

  UniqueFd socket_;
  std::map<std::string, std::size_t> numbers_;  ///< The last part of each name's address.
  std::map<std::string, std::string> names_;
};

}  // namespace samesink
