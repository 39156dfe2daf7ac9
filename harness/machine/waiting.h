#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <set>

#include "adapters/base/digest.h"
#include "scenarios/effect.h"

namespace samesink {

/// Tells, from what one run does, whether it makes progress, waits for someone else, or has gone idle.
class Waiting {
 public:
  /// An event has happened. Returns whether it was progress.
  bool note(const Effect& effect);
  /// A lock or a name that it wanted was taken.
  void note_contention() {
    contended_ = true;
    note_poll();
  }
  /// It has asked again after something that the other run holds or made.
  void note_poll() { ++polls_; }
  /// It has asked a server something that is no event, or waits for the answer.
  void note_idle_request() {
    ++repeats_;
    rest_ = {};
  }
  /// Any call at all has stopped.
  void note_call();

  /// It is about to sleep. True if that is a wait for another run: it was just refused a lock, or has only
  /// repeated itself since its last sleep.
  [[nodiscard]] bool note_sleep(const std::function<bool()>& all_at_rest);

  /// Time has passed with no event under way; `at_rest` if all its threads sleep in the kernel.
  /// With `until_woken`, none of them will wake by itself.
  void note_pause(std::chrono::nanoseconds length, bool at_rest, bool until_woken = false);

  /// It spins, or sleeps in a way that has no call of its own (an event loop's timer).
  [[nodiscard]] bool seems_blocked() const;
  /// One of its threads is held, and the others will do no more without it.
  [[nodiscard]] bool has_stalled() const;
  /// It has the turn again, and must show afresh that it is blocked.
  void resume();

  /// How long it has made no progress. Time spent computing counts for less, so that a slow start is not idleness.
  [[nodiscard]] std::chrono::nanoseconds idle() const { return idle_; }

 private:
  std::set<Digest> seen_;
  std::size_t repeats_ = 0;  ///< Events in a row that showed nothing new.
  std::size_t polls_ = 0;    ///< Since its last progress.
  bool news_since_sleep_ = true;
  bool repeated_since_sleep_ = false;
  bool contended_ = false;
  bool asleep_by_choice_ = false;
  bool until_woken_ = false;
  std::chrono::nanoseconds rest_{0};
  std::chrono::nanoseconds rest_since_news_{0};
  std::chrono::nanoseconds idle_{0};
};

}  // namespace samesink
