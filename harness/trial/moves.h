#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/machine/workspace/unsynced.h"
#include "harness/trial/lane.h"

namespace samesink {

/// The smallest part of a trial that leads from one state to another.
struct Move {
  enum class Kind {
    kEvict,
    kDeliver,
    kInject,  ///< One attempt, with a fault.
    kFinish,  ///< Attempts until one succeeds, unless one has.
    kSettle,
  };

  Kind kind = Kind::kFinish;
  std::size_t step = 0;
  std::size_t strike = 0;
  Delivery::Part part = Delivery::Part::kAll;
  bool a_day_later = false;
};

[[nodiscard]] std::vector<Move> moves_of(const Scenario& scenario, const Spec& spec);

/// How the current step stands.
struct Progress {
  enum class Status { kPending, kSucceeded, kStuck, kUnreached };

  Status status = Status::kPending;
  std::size_t attempts = 0;
  std::string trouble;              ///< Why it is stuck.
  std::vector<std::string> labels;  ///< Where the latest move's fault struck.
  /// Of the latest move, if it was a race, missed its point or got stuck.
  std::shared_ptr<const Performance> performance;
};

struct AttemptLog {
  Move move;
  bool is_retry = false;
  Performance performance;
};

/// Really makes moves, on a lane that is at the state before them.
class Mover {
 public:
  struct Options {
    bool paced = false;
    /// Gives up on a step at its first timeout. For the search, which only nominates.
    bool impatient = false;
    Sight sight = Sight::kGuard;
    std::vector<AttemptLog>* log = nullptr;
  };

  Mover(Lane& lane, const Scenario& scenario, const Options& options);

  [[nodiscard]] Progress make(const Move& move, const Progress& before);
  /// The step's next attempt, fault-free, under `policy`.
  [[nodiscard]] Performance watch(const Move& move, const Progress& before, Policy& policy);

  /// Equal for two moves that do the same from the same state.
  [[nodiscard]] Digest digest_of(const Move& move, const Progress& before) const;

 private:
  [[nodiscard]] Cue cue_for(const Move& move, std::size_t attempts) const;
  [[nodiscard]] Performance attempt(const Move& move, const Progress& before, const std::vector<Cue>& cues,
                                    std::vector<Policy*> policies);
  void deliver(const Delivery& delivery);
  [[nodiscard]] Progress strike(const Move& move, const Progress& before);
  [[nodiscard]] Progress finish_race(const Move& move, const Performance& race, Progress progress,
                                     bool second_in_place);
  [[nodiscard]] Progress finish(const Move& move, Progress progress);

  Lane& lane_;
  const Spec& spec_;
  const Scenario& scenario_;
  Options options_;
  std::optional<Durability> durability_;
};

/// Whether its result depends on more than states: a power cut loses what any earlier run left unsynced.
[[nodiscard]] bool has_power_loss(const Scenario& scenario);

}  // namespace samesink
