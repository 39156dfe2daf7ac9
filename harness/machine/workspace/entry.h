#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "harness/machine/workspace/blob.h"

namespace samesink {

/// One name in a workspace.
struct Entry {
  mode_t mode = 0;         ///< Type and permissions; 0 for a name that is gone.
  std::int64_t mtime = 0;  ///< In nanoseconds.
  Blob content;
  std::string target;  ///< Of a symbolic link.
  ino_t inode = 0;     ///< Of a file that has other names too.

  [[nodiscard]] bool exists() const { return mode != 0; }
};

/// How a workspace differs from a fresh copy of the project, by absolute path.
using Image = std::map<std::string, std::shared_ptr<const Entry>>;

inline constexpr std::int64_t kSecond = 1'000'000'000;

[[nodiscard]] constexpr std::int64_t nanoseconds_of(const timespec& time) {
  return time.tv_sec * kSecond + time.tv_nsec;
}

/// Follows no link.
void set_mtime(const std::string& path, std::int64_t mtime);

}  // namespace samesink
