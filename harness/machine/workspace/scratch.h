#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "adapters/os/temp_dir.h"
#include "adapters/os/unique_fd.h"

namespace samesink {

/// The folder that holds one check's workspaces and servers: in memory if it fits, or where SAMESINK_SCRATCH says.
/// Making one also clears away those of this user's checks that were killed.
class Scratch {
 public:
  /// It never lies within `project`.
  Scratch(std::uint64_t expected_bytes, const std::filesystem::path& project);

  [[nodiscard]] const std::filesystem::path& path() const { return folder_->path(); }

  /// Throws a UserError if its file system is all but full, since a run's failure would then prove nothing.
  void require_room() const;

 private:
  UniqueFd lock_;  ///< Held for as long as the check lives, which is how others know.
  std::optional<TempDir> folder_;
};

}  // namespace samesink
