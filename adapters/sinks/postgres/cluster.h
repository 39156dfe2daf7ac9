#pragma once

#include <filesystem>
#include <string>

#include "adapters/os/spawn.h"
#include "adapters/os/temp_dir.h"

namespace samesink::postgres {

/// What initdb makes, which takes seconds. Each private server starts from a copy. Any thread may call it.
class Cluster {
 public:
  /// What the pipeline logs in with. Any that is empty is of our own choosing.
  struct Login {
    std::string database;
    std::string user;
    std::string password;
  };

  /// Others must be able to pass through `scratch`. Throws a UserError that names the package if there is no server.
  explicit Cluster(const std::filesystem::path& scratch, Login login = {});

  [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_; }
  [[nodiscard]] const Login& login() const { return login_; }

  /// Copies it to "data" in an empty `folder`, and gives what starts a server on that copy.
  [[nodiscard]] SpawnOptions copy_to(const std::filesystem::path& folder) const;

 private:
  std::filesystem::path scratch_;
  std::filesystem::path programs_;
  TempDir folder_;
  Login login_;
};

}  // namespace samesink::postgres
