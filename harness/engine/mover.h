#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/engine/machine.h"

namespace samesink {

inline constexpr std::chrono::hours kDay{24};

/// How the current step stands.
struct Progress {
  enum class Status { kPending, kSucceeded, kStuck, kUnreached };

  Status status = Status::kPending;
  std::size_t attempts = 0;
  bool serving = false;             ///< A service has gone quiet, and is still alive.
  std::string trouble;              ///< Why it is stuck.
  std::vector<std::string> labels;  ///< Where the latest move's fault struck.
  /// Of the latest move, if another run or a delivery cut in, or it missed its point or got stuck.
  std::shared_ptr<const Attempt> attempt;
  std::vector<Glimpse> glimpses;  ///< In the latest move.
};

/// Really makes a scenario's moves, as actions on a machine that is at the state before them.
class Mover {
 public:
  struct Options {
    bool skips_waits = false;
    bool starts_warm = false;
    bool watches_all = false;  ///< Every attempt has all its events.
    bool marks_lines = false;
  };

  /// `on_attempt` is told of every attempt when it has ended.
  Mover(Machine& machine, const Spec& spec, const Scenario& scenario, Options options,
        std::function<void(const Attempt&)> on_attempt);

  [[nodiscard]] Progress make(const Move& move, const Progress& before);

  /// The step's next attempt, fault-free. Before and after each effect, the run stands still for `at_effect`, which
  /// is given the number of the attempt's events that are over.
  [[nodiscard]] Attempt watch(const Move& move, const Progress& before,
                              const std::function<void(When, const Effect&, std::size_t over)>& at_effect);

  /// How many waits were left out, since a clock cannot be moved or a step timed out.
  [[nodiscard]] std::size_t waits_skipped() const { return waits_skipped_; }

 private:
  [[nodiscard]] Progress make_own(const Move& move, const Progress& before);
  void stop_service(const Move& move);
  void elapse(std::chrono::nanoseconds time);
  void deliver(std::size_t step, Deliver::Part part, Deliver::Cut cut = {});
  void glimpse(Attempt& attempt, const char* moment);
  /// Returns how run A was started.
  Start begin(Attempt& attempt, const Move& move, std::size_t attempts, Program program, bool watched = true);
  Reply perform(Attempt& attempt, const Action& action);
  void end(Attempt& attempt);
  /// Performs what an injection asks, until its point does not come.
  void strike(const Injection& injection, const Start& first, Attempt& attempt, Progress& progress);
  [[nodiscard]] Progress inject(const Move& move, const Progress& before);
  [[nodiscard]] Progress finish_race(const Move& move, const Attempt& race, Progress progress);
  [[nodiscard]] Progress finish(const Move& move, Progress progress);

  Machine& machine_;
  const PipelineSpec& pipeline_;
  const Scenario& scenario_;
  Options options_;
  std::function<void(const Attempt&)> on_attempt_;
  decltype(Seen::offered) offered_;
  std::vector<Glimpse> glimpses_;
  bool serving_ = false;
  std::size_t waits_skipped_ = 0;
};

}  // namespace samesink
