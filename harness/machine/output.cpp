#include "harness/machine/output.h"

#include <fcntl.h>

#include <algorithm>

#include "adapters/os/files.h"

namespace samesink {
namespace {

constexpr std::uint64_t kKept = std::uint64_t{16} << 10U;

}  // namespace

// Appending keeps the order when a child opens /dev/stderr for itself.
Output::Output() : file_(memory_file()) { ::fcntl(fd(), F_SETFL, O_APPEND); }

void Output::trim() const {
  if (const std::uint64_t size = size_of(fd()); size > 4 * kKept) {
    ::fallocate(fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size - kKept));
  }
}

std::string Output::tail() const {
  const std::uint64_t size = size_of(fd());
  return read_at(fd(), size - std::min(size, kKept), kKept);
}

}  // namespace samesink
