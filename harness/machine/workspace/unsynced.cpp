#include "harness/machine/workspace/unsynced.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "adapters/os/files.h"
#include "harness/machine/tracer/links.h"
#include "harness/machine/workspace/borrowed.h"

namespace samesink {
namespace {

/// It follows links, since that is how /proc leads to a file with no name.
struct stat status_behind(const std::string& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  return status;
}

std::pair<dev_t, ino_t> inode_behind(const std::string& path) {
  const struct stat status = status_behind(path);
  return {status.st_dev, status.st_ino};
}

}  // namespace

void Unsynced::remember(const std::string& path) {
  if (const struct stat status = status_behind(path); S_ISREG(status.st_mode)) {
    const Borrowed readable(path, R_OK);
    files_[{status.st_dev, status.st_ino}] = {
        open_file(path, O_PATH), path,
        Blob::read(open_file(path, O_RDONLY).get(), {}, {.whole = true}, Blob::Keep::kAlways),
        nanoseconds_of(status.st_mtim)};
  }
}

void Unsynced::before(const Call& call) {
  if (call.effect.op == Op::kWrite && !files_.contains(inode_behind(call.real))) {
    remember(call.real);
  } else if (call.kind == Call::Kind::kUnseen && !call.unnamed.empty()) {
    remember(call.unnamed);
  }
}

void Unsynced::after(const Call& call) {
  const Effect& effect = call.effect;
  const auto file = files_.find(inode_behind(call.resulting_real()));
  if (effect.op == Op::kSync && effect.synced) {
    for (const auto& [number, synced] : std::exchange(files_, {})) {
      if (mappings_.holds(synced.path)) {
        remember(synced.path);
      }
    }
  } else if (effect.op == Op::kSync || effect.synced) {
    mappings_.holds(call.real) ? remember(call.real) : forget(call.real);
  } else if (!call.unnamed.empty()) {
    // Writes to a file with no name are not seen, so all that no sync has saved is lost.
    File& linked = files_[inode_behind(call.real)];
    linked = {open_file(call.real, O_PATH), call.real, linked.durable,
              nanoseconds_of(status_behind(call.real).st_mtim)};
  } else if (file != files_.end() && effect.op == Op::kTruncate) {
    file->second.most_bytes = std::min(file->second.most_bytes, effect.size);
  } else if (file != files_.end() && !call.real_target.empty()) {
    file->second.path = call.real_target;
  }
}

void Unsynced::forget(const std::string& path) { files_.erase(inode_behind(path)); }

void Unsynced::cut_power() {
  for (const auto& [number, unsynced] : std::exchange(files_, {})) {
    const std::string link = fmt::format("/proc/self/fd/{}", unsynced.file.get());
    const Borrowed writable(link, W_OK);
    const UniqueFd file = open_file(link, O_WRONLY | O_TRUNC);
    unsynced.durable.write(file.get(), {});
    std::filesystem::resize_file(link, std::min(unsynced.durable.size(), unsynced.most_bytes));
    const std::array times = {timespec_of(unsynced.mtime), timespec_of(unsynced.mtime)};
    ::futimens(file.get(), times.data());
    // A folder above it may have been renamed, and /proc may know it only by a name that is gone.
    for (const std::string& path : {unsynced.path, read_link(link).value_or("")}) {
      if (!path.starts_with("/proc/") && inode_behind(path) == number) {
        workspace_.note(path);
      }
    }
  }
}

}  // namespace samesink
