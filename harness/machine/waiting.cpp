#include "harness/machine/waiting.h"

#include <utility>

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

}  // namespace samesink
