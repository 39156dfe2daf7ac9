#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/machine/output.h"
#include "harness/machine/tracer/tracer.h"
#include "harness/machine/waiting.h"
#include "harness/trial/held.h"
#include "harness/trial/stage.h"

namespace samesink {

struct Run {
  Launch launch;
  std::optional<Output> output;  ///< Set once it has started.
  bool alive = false;
  std::deque<Held> queue;
  std::vector<pid_t> lock_waiters;
  Waiting waiting;
  HeldLocks locks;
  std::set<std::string> made;  ///< Names that it has made, any of which may be a lock to the other run.
  std::string last_look;
  bool yields_next = false;  ///< Ordered after a look, which lasts until the run does something else.
  std::chrono::nanoseconds spent{0};
  std::optional<std::chrono::steady_clock::time_point> kill_at;  ///< Set once it has had SIGTERM.
};

/// The one run on a stage, or the two of a race, and whose turn it is. The second starts when it first gets the turn.
class Runs {
 public:
  Runs(Tracer& tracer, const std::vector<Launch>& launches, Sight sight);

  [[nodiscard]] Run& operator[](int run) { return runs_[run]; }
  [[nodiscard]] int size() const { return static_cast<int>(runs_.size()); }
  [[nodiscard]] bool any_alive() const;
  [[nodiscard]] bool both_move() const { return turn_ == kBothMove; }
  [[nodiscard]] bool moves(int run) const { return turn_ == run || both_move(); }
  /// Whether the other run has started and is held back for this one, which may therefore be waiting for it.
  [[nodiscard]] bool holds_up_other(int run) const { return has_rival(run) && runs_[1 - run].alive; }
  /// Whether all its threads, `except` aside, sleep in the kernel or are held on purpose.
  [[nodiscard]] bool is_at_rest(int run, pid_t except = 0) const;

  void start(int run);
  /// Sends SIGTERM, and starts its grace time.
  void terminate(int run);
  /// Kills what is left of it. It keeps the turn until `hand_over`.
  void end(int run);

  void hand_over(int from);
  /// `run` waits for the other. Returns whether the turn passed: if they keep waiting for each other, both move.
  bool give_way(int run);
  void note_progress() { fruitless_turns_ = 0; }
  /// Has its threads that were refused a lock ask again.
  void wake_lock_waiters(int run);

 private:
  static constexpr int kBothMove = -1;

  [[nodiscard]] bool has_rival(int run) const;

  Tracer& tracer_;
  std::vector<Run> runs_;
  Sight sight_;
  int turn_ = 0;
  int fruitless_turns_ = 0;
};

}  // namespace samesink
