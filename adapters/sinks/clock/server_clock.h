#pragma once

#include <chrono>
#include <functional>

#include "adapters/os/spawn.h"
#include "adapters/os/unique_fd.h"
#include "adapters/sinks/clock/shared.h"

namespace samesink {

/// The time of day in one private server. The server loads a small library that this program carries, and which adds
/// an offset from shared memory. Both come in one nameless file, so the server's user and the mounts do not matter.
class ServerClock {
 public:
  ServerClock();
  ServerClock(const ServerClock&) = delete;
  ServerClock& operator=(const ServerClock&) = delete;
  ~ServerClock();

  /// Makes the server that `options` starts follow this clock. Call it last: it takes over `input`, and
  /// extends `before_exec`.
  void install(SpawnOptions& options) const;

  /// Finds out whether the running server does follow; one that is linked statically cannot.
  /// `servers_time` asks it for the seconds since 1970.
  void calibrate(const std::function<std::int64_t()>& servers_time);

  /// Takes effect at once, in every process of the server. False if it does not follow.
  [[nodiscard]] bool set(std::chrono::nanoseconds ahead);

  /// What the server takes the time to be.
  [[nodiscard]] std::chrono::system_clock::time_point now() const;

 private:
  UniqueFd file_;
  clock::Offset* offset_ = nullptr;
  bool follows_ = false;
};

}  // namespace samesink
