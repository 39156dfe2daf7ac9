#include "harness/machine/workspace/entry.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "adapters/os/files.h"
#include "harness/machine/tracer/clock.h"

namespace samesink {
namespace {

/// Asks `read` for the size, and then for the bytes.
template <typename Read>
std::string sized_bytes(const Read& read) {
  std::string bytes(std::max<ssize_t>(read(nullptr, 0), 0), '\0');
  bytes.resize(bytes.empty() ? 0 : std::max<ssize_t>(read(bytes.data(), bytes.size()), 0));
  return bytes;
}

}  // namespace

Digest Entry::shape() const {
  Hasher hasher;
  hasher.add(mode).add(owner).add(group).add(target);
  for (const auto& [name, value] : attributes) {
    hasher.add(name).add(value);
  }
  return hasher.digest();
}

void set_mtime(const std::string& path, std::int64_t mtime) {
  const std::array times = {timespec_of(mtime), timespec_of(mtime)};
  if (::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0 && errno != ENOENT) {
    throw_errno("cannot set the time of " + path);
  }
}

Attributes attributes_of(const std::string& path) {
  Attributes attributes;
  std::istringstream names(
      sized_bytes([&](char* into, std::size_t size) { return ::llistxattr(path.c_str(), into, size); }));
  for (std::string name; std::getline(names, name, '\0');) {
    attributes[name] =
        sized_bytes([&](char* into, std::size_t size) { return ::lgetxattr(path.c_str(), name.c_str(), into, size); });
  }
  return attributes;
}

void set_attributes(const std::string& path, const Attributes& wanted) {
  for (const auto& [name, value] : attributes_of(path)) {
    if (!wanted.contains(name)) {
      ::lremovexattr(path.c_str(), name.c_str());
    }
  }
  for (const auto& [name, value] : wanted) {
    ::lsetxattr(path.c_str(), name.c_str(), value.data(), value.size(), 0);
  }
}

}  // namespace samesink
