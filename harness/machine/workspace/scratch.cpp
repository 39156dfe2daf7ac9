#include "harness/machine/workspace/scratch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <vector>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/log.h"
#include "harness/machine/tracer/paths.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPrefix = "samesink-check-";
constexpr const char* kClaimed = "claimed";
// Room for a database server's files, and for sinks much larger than their sources.
constexpr std::uint64_t kSpare = std::uint64_t{1} << 30U;
constexpr time_t kStrayLifetime = 5;
constexpr std::uint64_t kLeastRoom = std::uint64_t{1} << 20U;

/// Zero where programs cannot be run or nothing can be written.
std::uint64_t room_in(const fs::path& folder) {
  struct statvfs space{};
  const bool usable = ::statvfs(folder.c_str(), &space) == 0 && (space.f_flag & (ST_NOEXEC | ST_RDONLY)) == 0 &&
                      ::access(folder.c_str(), W_OK) == 0;
  return usable ? std::uint64_t{space.f_bavail} * space.f_frsize : 0;
}

void clear_abandoned(const fs::path& parent) {
  std::error_code unreadable;
  for (fs::directory_iterator item(parent, unreadable), end; item != end; item.increment(unreadable)) {
    if (!item->path().filename().string().starts_with(kPrefix)) {
      continue;
    }
    const UniqueFd folder(::open(item->path().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    // A folder is claimed only once it is locked, so one that is just being made is left alone.
    if (::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid() &&
        ::faccessat(folder.get(), kClaimed, F_OK, 0) == 0 && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
      log::info("removing {}, which a killed check left", item->path().string());
      std::istringstream strays(try_read_file(item->path() / kStrayList).value_or(""));
      for (std::string stray; std::getline(strays, stray, '\0');) {
        // One made, or moved there, since the check ended is somebody else's.
        struct stat made{};
        struct stat listed{};
        if (::lstat(stray.c_str(), &made) == 0 && ::stat((item->path() / kStrayList).c_str(), &listed) == 0 &&
            made.st_uid == ::geteuid() && made.st_ctime <= listed.st_mtime + kStrayLifetime) {
          remove_tree(stray);
        }
      }
      remove_tree(item->path());
    }
  }
}

}  // namespace

Scratch::Scratch(std::uint64_t expected_bytes, const fs::path& project) {
  std::error_code missing;
  std::vector<fs::path> parents = {"/dev/shm", fs::temp_directory_path(missing), "/var/tmp"};
  if (const char* chosen = std::getenv("SAMESINK_SCRATCH"); chosen != nullptr && *chosen != '\0') {
    parents = {chosen};
  }
  std::erase_if(parents, [&](const fs::path& parent) {
    return room_in(parent) == 0 || is_within(fs::canonical(parent).string(), project.string());
  });
  if (parents.empty()) {
    throw UserError("there is no folder for scratch space",
                    "set SAMESINK_SCRATCH to a writable one outside the project");
  }
  std::ranges::for_each(parents, clear_abandoned);
  const auto roomy =
      std::ranges::find_if(parents, [&](const fs::path& parent) { return room_in(parent) > expected_bytes + kSpare; });
  folder_.emplace(roomy != parents.end() ? *roomy : std::ranges::max(parents, {}, room_in), kPrefix);
  lock_ = open_file(path(), O_RDONLY | O_DIRECTORY);
  ::flock(lock_.get(), LOCK_EX);
  write_file(path() / kClaimed, "");
  // A server that runs as another user must be able to pass through.
  fs::permissions(path(), fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
}

void Scratch::require_room() const {
  if (room_in(path()) < kLeastRoom) {
    throw UserError(fmt::format("the scratch space in {} is full", path().parent_path().string()),
                    "free some, lower --jobs, or set SAMESINK_SCRATCH to a larger folder;\n"
                    "if the pipeline filled it, it writes without end");
  }
}

}  // namespace samesink
