#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "harness/trial/moves.h"
#include "harness/trial/surveyor.h"

namespace samesink {

/// How much of a trial may be taken from earlier ones.
enum class Reuse {
  kNothing,       ///< Every move is really made, from the start.
  kAllButFaults,  ///< A fault and the retry after it are really made: an audit of merging.
  kAll,
  kAllAndSurveys,  ///< And it is one of many kills in its attempt, so capturing them all at once pays.
};

struct Manner {
  Reuse reuse = Reuse::kAll;
  Mover::Options options;
  /// Ends the trial when its first fault at a point is over, before any retry.
  bool stops_after_fault = false;
};

struct Outcome {
  enum class Kind {
    kPassed,
    kFailed,
    kUnreached,    ///< A fault's point never came.
    kNoReference,  ///< The clean run of the same records fails.
  };

  Kind kind = Kind::kPassed;
  std::vector<Difference> differences;  ///< The first names the failure.
  std::vector<std::string> labels;      ///< Where its faults struck.
  std::size_t last_step = 0;            ///< Where it ended, if it did not get through.
  /// Of its last race, or of the attempt in which a point never came or the clean run failed.
  std::shared_ptr<const Performance> performance;
};

/// Plays scenarios on one lane, as paths through the graph of that lane's states.
///
/// A move is a function of the state before it, so its result is remembered under that state's fingerprint: a shared
/// prefix runs once, each distinct state is retried once, and a trial that reaches a known state runs no further.
/// The lane is restored only when a move must really be made. A state that cannot be restored is reached by making
/// the moves again from the last one that can.
class Player {
 public:
  Player(Setting& setting, std::size_t number) : lane_(setting, number) {}

  [[nodiscard]] Lane& lane() { return lane_; }
  [[nodiscard]] bool can_reuse() const;

  [[nodiscard]] Outcome play(const Scenario& scenario, const Manner& manner);

  /// Plays it without judging it. `observed` is set if it got through.
  [[nodiscard]] Outcome run(const Scenario& scenario, const Manner& manner,
                            std::shared_ptr<const Observation>& observed);
  /// Takes `observed` as what trials of the same records are judged against.
  void adopt_reference(const Scenario& clean, std::shared_ptr<const Observation> observed);

  /// Watches the attempt that follows the strikes of `step`. Null if the scenario does not get that far.
  /// States are captured if `sight` is kEffects and the manner allows reuse.
  [[nodiscard]] std::shared_ptr<const Survey> survey(const Scenario& scenario, std::size_t step, Sight sight,
                                                     const Manner& manner);

  void forget();

 private:
  struct Position {
    StatePtr state;  ///< Null while nothing is captured.
    Progress progress;
  };
  class Walk;

  [[nodiscard]] std::shared_ptr<const Observation> reference_for(const Scenario& clean, const Digest& key,
                                                                 const Manner& manner, Outcome& failure);

  Lane lane_;
  std::map<Digest, Position> results_;
  std::map<Digest, std::shared_ptr<const Survey>> surveys_;
  std::map<Digest, std::vector<Difference>> verdicts_;
  /// The one for all the records, and the latest for fewer.
  std::array<std::pair<Digest, std::shared_ptr<const Observation>>, 2> references_;
};

}  // namespace samesink
