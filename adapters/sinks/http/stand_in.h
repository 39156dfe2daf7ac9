#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "adapters/os/subprocess.h"
#include "adapters/os/unique_fd.h"
#include "adapters/relay/ports.h"
#include "adapters/sinks/http/exchange.h"

namespace samesink::http {

/// The user's own server behind an `http` sink. It is started at an attempt's first request, and stopped after the
/// attempt, so that all its state is in the workspace. Any thread may call it.
class StandIn {
 public:
  explicit StandIn(std::function<SpawnOptions()> options) : options_(std::move(options)) {}

  /// Throws a UserError, with its last lines, if it does not start or gives no reply.
  [[nodiscard]] Response forward(const Request& request);
  void stop();

 private:
  void start();

  std::function<SpawnOptions()> options_;
  std::mutex mutex_;
  ReservedPort port_;
  UniqueFd log_;
  std::optional<Subprocess> process_;
};

}  // namespace samesink::http
