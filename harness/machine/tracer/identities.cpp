#include "harness/machine/tracer/identities.h"

#include <sys/sysmacros.h>

#include "harness/machine/tracer/clock.h"

namespace samesink {

Identity Identities::of(dev_t device, ino_t inode, std::int64_t mtime) const {
  const auto found = known_.find({device, inode});
  return found == known_.end() ? Identity{inode, mtime, mtime} : found->second;
}

Identity Identities::of(const struct stat& file) const {
  return of(file.st_dev, file.st_ino, nanoseconds_of(file.st_mtim));
}

void Identities::note_birth(const struct stat& file, std::int64_t time) {
  // A file system may hand out the number of a file that was deleted, and that we have since made again.
  constexpr std::uint64_t kFirstSpare = std::uint64_t{1} << 40U;
  const std::uint64_t number = restored_numbers_.contains(file.st_ino) ? kFirstSpare + ++spare_numbers_ : file.st_ino;
  known_[{file.st_dev, file.st_ino}] = {number, time, time};
}

void Identities::note_change(const struct stat& file, std::int64_t time) {
  known_.try_emplace({file.st_dev, file.st_ino}, of(file)).first->second.changed = time;
}

void Identities::restore(const struct stat& file, const Identity& identity) {
  known_[{file.st_dev, file.st_ino}] = identity;
  if (identity.number != file.st_ino) {
    restored_numbers_.insert(identity.number);
  }
}

void Identities::correct(Family family, const Tracee& tracee, std::uint64_t buffer) const {
  if (family == Family::kStat) {
    auto status = tracee.value<struct stat>(buffer);
    const Identity identity = of(status);
    status.st_ino = identity.number;
    status.st_ctim = timespec_of(identity.changed);
    std::ignore = tracee.put(buffer, status);
    return;
  }
  auto status = tracee.value<struct statx>(buffer);
  const Identity identity = of(makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino,
                               status.stx_mtime.tv_sec * kSecond + status.stx_mtime.tv_nsec);
  const auto stamp_of = [](std::int64_t time) {
    return statx_timestamp{timespec_of(time).tv_sec, static_cast<std::uint32_t>(timespec_of(time).tv_nsec)};
  };
  status.stx_ino = identity.number;
  status.stx_ctime = stamp_of(identity.changed);
  status.stx_btime = stamp_of(identity.born);
  std::ignore = tracee.put(buffer, status);
}

}  // namespace samesink
