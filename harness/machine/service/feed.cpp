#include "harness/machine/service/feed.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "adapters/os/files.h"

namespace samesink {

Feed::Feed() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    throw_errno("cannot make a pipe");
  }
  reading_ = UniqueFd(ends[0]);
  writing_ = UniqueFd(ends[1]);
}

std::string Feed::path() const { return fmt::format("/proc/self/fd/{}", reading_.get()); }

bool Feed::pump() {
  unsent_.erase(0, std::max<ssize_t>(::write(writing_.get(), unsent_.data(), unsent_.size()), 0));
  int unread = 0;
  ::ioctl(reading_.get(), FIONREAD, &unread);
  return unsent_.empty() && unread == 0;
}

}  // namespace samesink
