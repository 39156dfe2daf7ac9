#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "adapters/os/subprocess.h"
#include "adapters/os/unique_fd.h"
#include "adapters/relay/ports.h"
#include "adapters/sinks/kafka/installation.h"

namespace samesink::kafka {

/// A private broker that is its own controller, and listens only on 127.0.0.1.
class Broker {
 public:
  /// Clients leave their first address for the one that a broker advertises, so that is the proxy's.
  Broker(const Installation& installation, const std::filesystem::path& folder, std::uint16_t advertised_port);

  // Any thread may call these. They throw, with its last lines, if it has ended.
  [[nodiscard]] UniqueFd dial() const;
  void require_alive(std::chrono::milliseconds patience = {}) const;

 private:
  ReservedPort client_port_ = reserve_port();
  ReservedPort internal_port_ = reserve_port();
  ReservedPort controller_port_ = reserve_port();
  UniqueFd log_;
  std::optional<Subprocess> process_;
};

}  // namespace samesink::kafka
