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

void Identities::correct(Family family, const Tracee& tracee, std::uint64_t buffer, std::int64_t ahead) const {
  // Only the kernel sets both times at once; we can set the mtime alone.
  const auto corrected = [&](dev_t device, ino_t inode, std::uint64_t names, std::int64_t mtime, std::int64_t ctime) {
    const bool is_real_time = names == 0 && mtime == ctime;
    mtime += is_real_time ? ahead : 0;
    Identity identity = of(device, inode, mtime);
    identity.changed = is_real_time ? mtime : identity.changed;
    return std::pair(identity, mtime);
  };
  if (family == Family::kStat) {
    auto status = tracee.value<struct stat>(buffer);
    const auto [identity, mtime] = corrected(status.st_dev, status.st_ino, status.st_nlink,
                                             nanoseconds_of(status.st_mtim), nanoseconds_of(status.st_ctim));
    status.st_ino = identity.number;
    status.st_mtim = timespec_of(mtime);
    status.st_ctim = timespec_of(identity.changed);
    std::ignore = tracee.put(buffer, status);
    return;
  }
  auto status = tracee.value<struct statx>(buffer);
  const auto time_of = [](const statx_timestamp& stamp) { return nanoseconds_of({stamp.tv_sec, stamp.tv_nsec}); };
  const auto stamp_of = [](std::int64_t time) {
    return statx_timestamp{timespec_of(time).tv_sec, static_cast<std::uint32_t>(timespec_of(time).tv_nsec)};
  };
  const auto [identity, mtime] = corrected(makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino,
                                           status.stx_nlink, time_of(status.stx_mtime), time_of(status.stx_ctime));
  status.stx_ino = identity.number;
  status.stx_mtime = stamp_of(mtime);
  status.stx_ctime = stamp_of(identity.changed);
  status.stx_btime = stamp_of(identity.born);
  std::ignore = tracee.put(buffer, status);
}

}  // namespace samesink
