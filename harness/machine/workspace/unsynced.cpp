#include "harness/machine/workspace/unsynced.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "adapters/os/files.h"
#include "harness/machine/workspace/borrowed.h"

namespace samesink {
namespace {

std::pair<dev_t, ino_t> identity_of(const std::string& path) {
  struct stat status{};
  ::lstat(path.c_str(), &status);
  return {status.st_dev, status.st_ino};
}

}  // namespace

Order Durability::before(int /*run*/, const Call& call) {
  if (call.effect.op == Op::kWrite && !unsynced_.contains(identity_of(call.real))) {
    const Borrowed readable(call.real, R_OK);
    unsynced_[identity_of(call.real)] = {open_file(call.real, O_PATH), read_file(call.real)};
  }
  return {};
}

Order Durability::after(int /*run*/, const Call& call) {
  const Effect& effect = call.effect;
  if (effect.op == Op::kSync && call.synced) {
    unsynced_.clear();
  } else if (effect.op == Op::kSync || call.synced) {
    forget(call.real);
  } else if (const auto file = effect.op == Op::kTruncate ? unsynced_.find(identity_of(call.real)) : unsynced_.end();
             file != unsynced_.end() && effect.size < file->second.durable.size()) {
    file->second.durable.resize(effect.size);
  }
  return {};
}

void Durability::forget(const std::string& path) { unsynced_.erase(identity_of(path)); }

void Durability::cut_power(Workspace& workspace) {
  for (const auto& [identity, unsynced] : std::exchange(unsynced_, {})) {
    const std::string link = fmt::format("/proc/self/fd/{}", unsynced.file.get());
    const Borrowed writable(link, W_OK);
    write_file(link, unsynced.durable);
    workspace.note(read_link(link).value_or(""));
  }
  workspace.note_anything();
}

}  // namespace samesink
