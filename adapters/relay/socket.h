#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "adapters/os/unique_fd.h"

namespace samesink {

[[nodiscard]] std::uint16_t local_port(int socket);

/// The next connection, or an invalid descriptor if none is waiting.
[[nodiscard]] UniqueFd accept_waiting(int listener);

[[nodiscard]] UniqueFd connect_tcp(const std::string& host, const std::string& port);
[[nodiscard]] UniqueFd connect_unix(const std::string& path);
/// Whether `dial`, which calls one of those two, reaches a server.
[[nodiscard]] bool can_connect(const std::function<UniqueFd()>& dial);

/// A short name for a folder, good in this process only: a Unix socket's path may have only 107 bytes.
class FolderAlias {
 public:
  explicit FolderAlias(const std::filesystem::path& folder);
  [[nodiscard]] std::string path() const;

 private:
  UniqueFd folder_;
};

}  // namespace samesink
