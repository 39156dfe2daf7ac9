#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "harness/machine/tracer/syscalls.h"
#include "harness/machine/tracer/tracee.h"

namespace samesink {

/// What `stat` says of a file that no call can set.
struct Identity {
  std::uint64_t number = 0;  ///< Of its inode.
  std::int64_t changed = 0;  ///< Its ctime, by the pipeline's clock.
  std::int64_t born = 0;

  bool operator==(const Identity&) const = default;
};

/// The identities of one workspace's files, which runs are told in place of the kernel's. So a restored file has the
/// inode number that it had, and all of a file's times are by one clock.
class Identities {
 public:
  [[nodiscard]] Identity of(const struct stat& file) const;

  void note_birth(const struct stat& file, std::int64_t time);
  void note_change(const struct stat& file, std::int64_t time);
  /// A file has been made again.
  void restore(const struct stat& file, const Identity& identity);

  /// Corrects the result of a successful `stat` or `statx`, at `buffer`. A file with no name is dated by the kernel
  /// alone, so its times are moved `ahead`.
  void correct(Family family, const Tracee& tracee, std::uint64_t buffer, std::int64_t ahead) const;

 private:
  [[nodiscard]] Identity of(dev_t device, ino_t inode, std::int64_t mtime) const;

  std::map<std::pair<dev_t, ino_t>, Identity> known_;
  std::set<std::uint64_t> restored_numbers_;
  std::uint64_t spare_numbers_ = 0;
};

}  // namespace samesink
