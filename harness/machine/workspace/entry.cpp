#include "harness/machine/workspace/entry.h"

#include <fcntl.h>

#include <array>

#include "adapters/os/files.h"

namespace samesink {

void set_mtime(const std::string& path, std::int64_t mtime) {
  const std::int64_t fraction = (mtime % kSecond + kSecond) % kSecond;
  const timespec time{(mtime - fraction) / kSecond, fraction};
  const std::array times = {time, time};
  if (::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0) {
    throw_errno("cannot set the time of " + path);
  }
}

}  // namespace samesink
