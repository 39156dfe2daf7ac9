#include "harness/machine/waiting.h"

#include <fcntl.h>
#include <sys/file.h>

#include "adapters/os/unique_fd.h"
#include "harness/machine/tracer/network.h"

namespace samesink {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kSpinningRepeats = 2000;
// A database tries a few locks in turn as a matter of course.
constexpr std::size_t kSpinningPolls = 30;
constexpr milliseconds kRestAfterRefusal{10};
// A busy machine can keep a client waiting for its server, so rest alone has to last long to mean anything.
constexpr std::size_t kPollingRepeats = 3;
constexpr milliseconds kRestWhilePolling{150};
constexpr milliseconds kRestForNoReason{2000};
constexpr milliseconds kStall{30};
constexpr milliseconds kStallWithTimers{1000};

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

bool Waiting::note(const Effect& effect) {
  const bool content_unknown = effect.changes_file() || (effect.op == Op::kRequest && effect.sink.empty());
  const bool is_new = content_unknown || seen_.insert(Hasher().add(effect.label).add(effect.content).digest()).second;
  repeats_ = is_new ? 0 : repeats_ + 1;
  rest_since_news_ = is_new ? std::chrono::nanoseconds(0) : rest_since_news_;
  news_since_sleep_ = news_since_sleep_ || is_new;
  repeated_since_sleep_ = !is_new;
  const bool progress = is_new && !effect.is_look();
  if (progress) {
    contended_ = false;
    polls_ = 0;
    idle_ = {};
  }
  return progress;
}

void Waiting::note_call() {
  rest_ = {};
  asleep_by_choice_ = false;
}

bool Waiting::note_sleep(const std::function<bool()>& all_at_rest) {
  asleep_by_choice_ = true;
  const bool had_news = std::exchange(news_since_sleep_, false);
  const bool polls = std::exchange(repeated_since_sleep_, false) && !had_news;
  // A runtime's background thread sleeps all the time, while the others work.
  return std::exchange(contended_, false) || (polls && all_at_rest());
}

void Waiting::note_pause(std::chrono::nanoseconds length, bool at_rest, bool until_woken) {
  until_woken_ = until_woken;
  rest_ = at_rest ? rest_ + length : std::chrono::nanoseconds(0);
  rest_since_news_ += at_rest ? length : std::chrono::nanoseconds(0);
  idle_ += at_rest ? length : length / 8;
}

bool Waiting::seems_blocked() const {
  const bool polls =
      repeats_ >= kSpinningRepeats || (repeats_ >= kPollingRepeats && rest_since_news_ - rest_ >= kRestWhilePolling);
  return polls || polls_ >= kSpinningPolls ||
         (!asleep_by_choice_ && rest_ >= (contended_ || until_woken_ ? kRestAfterRefusal : kRestForNoReason));
}

bool Waiting::has_stalled() const {
  return (until_woken_ && rest_ >= kStall) || idle_ >= kStallWithTimers || repeats_ >= kSpinningRepeats;
}

void Waiting::resume() {
  rest_ = rest_since_news_ = {};
  repeats_ = polls_ = 0;
}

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
    const bool free = lock.first.starts_with('/') ? is_unlocked(lock.first) : !holds_socket(threads(), lock.first);
    if (free) {
      unlocks.push_back(lock.second);
      unlocks.back().label = label_of(lock.second);
    }
    return free;
  });
  return unlocks;
}

}  // namespace samesink
