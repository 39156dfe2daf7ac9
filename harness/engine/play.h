#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "harness/engine/mover.h"
#include "harness/engine/oracles/oracle.h"
#include "harness/engine/reductions/reduction.h"

namespace samesink {

struct Manner {
  enum class Reduced {
    kFully,
    kButCold,   ///< By all but warm starts.
    kByWarmth,  ///< From here on, every move is really made, from the start. This one starts warm and skips waits.
    kWaitsOnly,
    kNot,
  };

  Reduced reduced = Reduced::kFully;
  /// It is one of many crashes in its attempt, so capturing them all at once pays.
  bool captures = false;
  bool keeps_attempts = false;
  /// For a listing: `beside` is watched, in place of the pipeline.
  bool lists_beside = false;
  /// Ends the trial when its first fault at a point is over, before any retry.
  bool stops_after_fault = false;
  bool marks_lines = false;
  /// It starts this long after `setup`, if it is played from there.
  std::chrono::nanoseconds lead{};
};

inline constexpr Manner kForReal{.reduced = Manner::Reduced::kNot, .keeps_attempts = true};

struct Outcome {
  enum class Kind {
    kPassed,
    kFailed,
    kUnreached,    ///< A fault's point never came.
    kNoReference,  ///< The clean run of the same records fails.
  };

  Kind kind = Kind::kPassed;
  Differences differences;          ///< The first names the failure.
  std::vector<std::string> labels;  ///< Where its faults struck.
  /// The last in which something cut in, a point never came or the clean run failed.
  std::shared_ptr<const Attempt> attempt;
  History history;
};

/// What a player has met, beside the outcomes that it was asked for.
struct Notes {
  std::size_t runs = 0;  ///< Of the pipeline.
  std::map<std::string, ReductionResult> saved;
  std::map<std::string, Attempt> breaches;  ///< By reduction, the first attempt that broke its condition.
  std::set<Refusal> refusals;
  std::set<std::string> warnings;
};

/// Plays scenarios on one machine, as paths through the graph of its states.
///
/// Where the reductions give keys, a move's result is remembered under them, and the machine is restored only when a
/// move must really be made. A state that cannot be restored is reached by making the moves again from the last one
/// that can.
class Player {
 public:
  Player(Machine& machine, const Spec& spec) : machine_(machine), spec_(spec) {}

  [[nodiscard]] Machine& machine() { return machine_; }
  /// At first it has none. With others than before, it forgets all that it knew.
  void use(const std::shared_ptr<const Reductions>& reductions);
  void forget();
  [[nodiscard]] const Reductions& reductions() const { return *reductions_; }

  /// Plays it, and judges it against the clean run of its records.
  [[nodiscard]] Outcome play(const Scenario& scenario, const Manner& manner);
  /// Plays it without judging it. If it gets through, its history has a reading and the machine is at its end.
  [[nodiscard]] Outcome run(const Scenario& scenario, const Manner& manner);
  /// The reading that trials of these records are judged against, if there is one at hand.
  [[nodiscard]] std::shared_ptr<const Reading> reference(const Scenario& clean) const;
  void adopt_reference(const Scenario& clean, std::shared_ptr<const Reading> reading);

  /// Watches the attempt that one more injection in `step` would meet. Null if the scenario does not get that far.
  [[nodiscard]] std::shared_ptr<const Listing> list(const Scenario& scenario, std::size_t step, const Manner& manner);

  /// Since the last call.
  [[nodiscard]] Notes take_notes() { return std::exchange(notes_, {}); }
  /// Warns of what its sinks say, and of what differs between the two and is not compared.
  void note_warnings(const Reading& before, const Reading& now);
  void warn(std::string text) { notes_.warnings.insert(std::move(text)); }

 private:
  struct Position {
    Listing::Moment moment;
    Progress progress;
  };
  class Walk;

  [[nodiscard]] Listing::Moment capture(When when);
  [[nodiscard]] Listing::Moment start();
  /// Of the state that `setup` left. Null if the spec asks for none.
  [[nodiscard]] std::shared_ptr<const Reading> first_glimpse();
  void note(const Attempt& attempt);

  Machine& machine_;
  const Spec& spec_;
  std::shared_ptr<const Reductions> reductions_ = std::make_shared<const Reductions>();
  const Reduction* keyed_by_ = nullptr;
  std::unique_ptr<StateKey> state_key_;
  std::map<std::string, StatePart> parts_;  ///< Of the machine's latest capture.
  std::optional<Listing::Moment> start_;
  std::shared_ptr<const Reading> first_glimpse_;
  std::map<Digest, Position> results_;
  std::map<Digest, std::shared_ptr<const Listing>> listings_;
  std::map<Digest, Differences> verdicts_;
  /// The one for most records, and the latest for others.
  struct Reference {
    Digest scenario;
    std::size_t records = 0;
    std::shared_ptr<const Reading> reading;
  };
  std::array<Reference, 2> references_;
  Notes notes_;
};

}  // namespace samesink
