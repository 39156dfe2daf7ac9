#include "harness/machine/held_locks.h"

#include <fcntl.h>
#include <sys/file.h>

#include "adapters/os/unique_fd.h"
#include "harness/machine/tracer/sockets.h"

namespace samesink {
namespace {

bool is_unlocked(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct flock range{.l_type = F_WRLCK};
  if (!file.valid()) {
    return true;
  }
  if (::fcntl(file.get(), F_GETLK, &range) != 0 || range.l_type != F_UNLCK ||
      ::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    return false;
  }
  // Closing is not enough: another worker's child may hold a copy of the descriptor until it execs.
  ::flock(file.get(), LOCK_UN);
  return true;
}

}  // namespace

void HeldLocks::note(const Call& done) {
  const Effect& effect = done.effect;
  const std::string& real = done.socket.empty() ? done.real : done.socket;
  if ((effect.op == Op::kLock || effect.op == Op::kUnlock) && effect.sink.empty() && effect.database.empty()) {
    std::erase_if(held_, [&](const auto& lock) { return lock.first == real; });
    if (effect.op == Op::kLock) {
      held_.emplace_back(real, Effect{.op = Op::kUnlock, .path = effect.path, .files = effect.files});
    }
  }
}

std::vector<Effect> HeldLocks::released(const std::function<std::vector<pid_t>()>& threads) {
  std::vector<Effect> unlocks;
  std::erase_if(held_, [&](const auto& lock) {
    const bool free = lock.first.starts_with('/') ? is_unlocked(lock.first) : !holds_any(threads(), {lock.first});
    if (free) {
      unlocks.push_back(lock.second);
      unlocks.back().label = label_of(lock.second);
    }
    return free;
  });
  return unlocks;
}

}  // namespace samesink
