#pragma once

#include <filesystem>
#include <optional>

#include "adapters/os/subprocess.h"
#include "adapters/os/temp_dir.h"
#include "adapters/os/unique_fd.h"
#include "adapters/relay/socket.h"
#include "adapters/sinks/clock/server_clock.h"

namespace samesink::redis {

/// Throws a UserError that names the package if there is none.
[[nodiscard]] std::filesystem::path find_server_program();

/// A private server that saves nothing and listens only on a Unix socket, in a folder closed to others.
class Server {
 public:
  Server(const std::filesystem::path& program, const std::filesystem::path& scratch);

  /// Any thread may call this.
  [[nodiscard]] UniqueFd dial() const;

  [[nodiscard]] ServerClock& clock() { return clock_; }

 private:
  TempDir folder_;
  FolderAlias alias_;
  ServerClock clock_;
  std::optional<Subprocess> process_;
};

}  // namespace samesink::redis
