#pragma once

#include <cstddef>
#include <vector>

#include "scenarios/action.h"

namespace samesink {

/// The smallest part of a trial that leads from one state with no run at work to another.
struct Move {
  enum class Kind {
    kDeliver,
    kNextDay,
    kInject,  ///< One attempt, with a fault.
    kFinish,  ///< Attempts until one succeeds, unless one has.
    kTry,     ///< One attempt, which may fail.
    kDisturb,
    kBeside,
    kStop,  ///< Ends a service that has gone quiet.
    kSettle,
  };

  Kind kind = Kind::kFinish;
  std::size_t step = 0;
  std::size_t injection = 0;
  Deliver::Part part = Deliver::Part::kAll;
  Deliver::Cut cut = Deliver::Cut::kInLast;
  Disturb disturbance = Disturb::kEvict;
  bool again = false;        ///< A `kFinish` of a step that has succeeded already.
  bool a_day_later = false;  ///< It comes after a `kNextDay`.

  /// What its attempts run, but for those of a race.
  [[nodiscard]] Program program() const {
    return kind == Kind::kSettle ? Program::kSettle : (kind == Kind::kBeside ? Program::kBeside : Program::kPipeline);
  }
};

/// What a spec adds to the steps of every trial.
struct Extras {
  bool service = false;
  bool beside = false;
  bool settle = false;
};

[[nodiscard]] std::vector<Move> moves_of(const Scenario& scenario, Extras extras);

// For faults that rearrange the moves.
[[nodiscard]] std::vector<Move>::iterator end_of_step(std::vector<Move>& moves, std::size_t step);
[[nodiscard]] std::vector<Move>::iterator delivery_of_step(std::vector<Move>& moves, std::size_t step);

/// Whether its end depends on more than states: a power cut loses what any earlier run left unsynced.
[[nodiscard]] bool cuts_power(const Scenario& scenario);

}  // namespace samesink
