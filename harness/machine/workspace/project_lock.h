#pragma once

#include <filesystem>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// Keeps other checks of the same project waiting, while this one uses something that they cannot share.
class ProjectLock {
 public:
  explicit ProjectLock(const std::filesystem::path& project);

 private:
  UniqueFd folder_;
};

}  // namespace samesink
