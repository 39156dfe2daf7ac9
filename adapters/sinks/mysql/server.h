#pragma once

#include <filesystem>
#include <optional>

#include "adapters/os/subprocess.h"
#include "adapters/os/temp_dir.h"
#include "adapters/relay/socket.h"
#include "adapters/relay/variable.h"
#include "adapters/sinks/clock/server_clock.h"
#include "adapters/sinks/mysql/connection.h"

namespace samesink::mysql {

/// The pipeline's.
struct Login {
  std::string database;
  std::string user;
  std::string password;
};

/// A new server's files, which each worker copies.
struct Template {
  std::filesystem::path program;
  std::filesystem::path data;
};

/// Throws a UserError that names the package if MariaDB is missing.
[[nodiscard]] Template make_template(const std::filesystem::path& scratch);

/// A private MariaDB that listens only on a Unix socket, in a folder closed to others. The pipeline's user has rights
/// in its own database alone, so that is all the state that there is.
class Server {
 public:
  Server(const Template& original, const Login& login, const std::filesystem::path& scratch);

  // Any thread may call these.

  [[nodiscard]] UniqueFd dial() const { return connect_unix(socket()); }
  /// With every right, and in no database.
  [[nodiscard]] Connection connect() const;
  void require_alive() const;

  [[nodiscard]] ServerClock& clock() { return clock_; }

 private:
  [[nodiscard]] std::string socket() const;
  void launch(const std::filesystem::path& program);
  void create_users(const Login& login) const;

  TempDir folder_;
  FolderAlias alias_;
  std::string own_password_ = random_password();
  UniqueFd log_;
  ServerClock clock_;
  std::optional<Subprocess> process_;
};

}  // namespace samesink::mysql
