#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/machine/held.h"
#include "harness/machine/held_locks.h"
#include "harness/machine/output.h"
#include "harness/machine/tracer/tracer.h"
#include "harness/machine/waiting.h"

namespace samesink {

struct Launch {
  SpawnOptions process;
  std::string input;  ///< The file for its standard input, if any.
  std::chrono::milliseconds timeout{};
  std::chrono::milliseconds grace{};
  std::optional<std::chrono::milliseconds> until_idle;
  Tracing tracing;
  bool is_service = false;
};

struct Run {
  std::optional<Launch> launch;
  std::optional<Output> output;  ///< Set once it has started.
  bool alive = false;
  bool quiet = false;  ///< A service whose step is over. It is alive, and waits for its turn.
  std::deque<Held> queue;
  std::optional<Held> straggler;  ///< An effect that waits while the rest of the run goes on.
  std::set<pid_t> actors;         ///< The threads that have made effects.
  pid_t last_to_connect = 0;
  std::vector<pid_t> lock_waiters;
  Waiting waiting;
  HeldLocks locks;
  std::set<std::string> made;  ///< Names that it has made, any of which may be a lock to the other run.
  std::string last_look;
  std::string last_continuation;  ///< Of that look.
  /// A look that it is to stop after, which lasts until the run does something else.
  std::optional<Effect> stops_after;
  bool after_mapping = false;  ///< A mapped file has changed since its last effect.
  Ending ending;
  std::chrono::nanoseconds spent{0};
  std::optional<std::chrono::steady_clock::time_point> kill_at;  ///< Set once it has had SIGTERM.
};

/// The one run of an attempt, or the two of a race, and whose turn it is. Each starts when it first gets the turn.
class Runs {
 public:
  static constexpr int kMost = 2;

  explicit Runs(Tracer& tracer) : tracer_(tracer) {}

  [[nodiscard]] Run& operator[](int run) { return runs_.at(run); }
  [[nodiscard]] bool race() const { return runs_[0].launch && runs_[1].launch; }
  /// Whether any is at work, or has yet to start.
  [[nodiscard]] bool any_left() const { return is_left(0) || is_left(1); }
  [[nodiscard]] bool any_quiet() const { return runs_[0].quiet || runs_[1].quiet; }
  [[nodiscard]] bool both_move() const { return turn_ == kBothMove; }
  [[nodiscard]] bool moves(int run) const { return turn_ == run || both_move(); }
  /// Whether the other run has started and is held back for this one, which may therefore be waiting for it.
  [[nodiscard]] bool holds_up_other(int run) const { return turn_ == run && runs_.at(1 - run).alive; }
  /// Whether all its threads, `except` aside, sleep in the kernel or are held on purpose.
  [[nodiscard]] bool is_at_rest(int run, pid_t except = 0) const;
  /// Whether none of them will wake by itself.
  [[nodiscard]] bool needs_waking(int run) const;

  /// In place of one that has ended, if there is one.
  void add(int run, Launch launch);
  /// Puts a quiet service to work again, for another step.
  void resume(int run);
  /// To the other run, if this one has ended or gone quiet.
  void give_turn(int run);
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
  [[nodiscard]] bool is_held(int run, pid_t thread) const;

  static constexpr int kBothMove = -1;

  /// It is alive, or has yet to start.
  [[nodiscard]] bool is_there(int run) const;
  [[nodiscard]] bool is_left(int run) const { return is_there(run) && !runs_.at(run).quiet; }
  [[nodiscard]] bool has_rival(int run) const { return turn_ == run && is_left(1 - run); }
  void start(int run);

  Tracer& tracer_;
  std::array<Run, kMost> runs_;
  int turn_ = 0;
  int fruitless_turns_ = 0;
};

}  // namespace samesink
