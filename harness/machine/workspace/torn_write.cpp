#include "harness/machine/workspace/torn_write.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "adapters/os/files.h"
#include "harness/machine/tracer/clock.h"
#include "harness/machine/tracer/links.h"
#include "harness/machine/workspace/borrowed.h"
#include "harness/machine/workspace/entry.h"

namespace samesink {

TornWrite::TornWrite(const Call& write) : path_(write.real), offset_(write.effect.offset) {
  const Borrowed readable(path_, R_OK);
  const UniqueFd file = open_file(path_, O_RDONLY);
  old_size_ = size_of(file.get());
  overwritten_ = read_at(file.get(), offset_, std::min(write.effect.size, old_size_ - std::min(old_size_, offset_)));
}

void TornWrite::apply(std::uint64_t written) {
  const Borrowed writable(path_, R_OK | W_OK);
  const UniqueFd file = open_file(path_, O_RDWR);
  mtime_ = nanoseconds_of(link_status(path_).value().st_mtim);
  std::uint64_t kept = written / 2;
  // A cut between two lines would look like a shorter write, not a torn one.
  kept -= kept > 1 && read_at(file.get(), offset_ + kept - 1, 1) == "\n" ? 2 : 0;
  kept = std::max<std::uint64_t>(kept, 1);
  cut_ = offset_ + kept;
  second_half_ = read_at(file.get(), cut_, written - kept);
  if (kept < overwritten_.size()) {
    write_at(file.get(), cut_, std::string_view(overwritten_).substr(kept, written - kept));
  }
  std::filesystem::resize_file(path_, std::max(old_size_, cut_));
  set_mtime(path_, mtime_);
}

void TornWrite::revert() const {
  const Borrowed writable(path_, W_OK);
  write_at(open_file(path_, O_WRONLY).get(), cut_, second_half_);
  set_mtime(path_, mtime_);
}

}  // namespace samesink
