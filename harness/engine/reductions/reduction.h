#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/engine/machine.h"
#include "scenarios/points.h"

// Whatever saves a real run, or part of one, is a Reduction. There is no other shortcut.
//
// It gives keys, and things with equal keys are taken to end alike. Where its condition is not shown it gives none,
// and the trial is really run. It may know the pipeline only by what runs were seen to do.

namespace samesink {

/// One fault-free attempt, watched so that its points can be listed.
struct Listing {
  struct Moment {
    StatePtr state;
    std::optional<Digest> key;
  };

  std::vector<Effect> events;
  /// For each event, what a crash would leave, in the order of `When`. Empty if no state was captured.
  std::vector<std::array<Moment, 3>> moments;
  std::string failure;  ///< How it ended, if it did not succeed.

  [[nodiscard]] Moment moment(std::size_t event, When when) const {
    return event < moments.size() ? moments[event].at(static_cast<std::size_t>(when)) : Moment{};
  }
};

/// Points of one fault in one attempt, of which some may stand for others.
struct Points {
  const Listing& listing;
  const std::vector<Candidate>& candidates;
  const Vocabulary& vocabulary;
  /// Once one of them has been tried: which, and the attempt that it struck.
  std::size_t tried = 0;
  const Attempt* attempt = nullptr;
};

/// One for each candidate; or none at all, for no key.
using PointKeys = std::vector<std::optional<Digest>>;

/// Follows the parts of a machine's states as they change.
class StateKey {
 public:
  virtual ~StateKey() = default;

  virtual void update(const StatePart& part) = 0;
  [[nodiscard]] virtual Digest key() const = 0;
};

/// The attempts of the first two clean runs.
struct CleanAttempts {
  const std::vector<Attempt>& first;
  const std::vector<Attempt>& second;
  const Vocabulary& vocabulary;
};

/// Any of its functions may be empty.
struct Reduction {
  std::string name;

  /// For one that has nothing to go on until the clean runs are made: what takes its place then, if anything does.
  std::function<std::optional<Reduction>(const CleanAttempts&)> learn;
  /// Files that it takes to be no part of any sink's reading. That is tried before it is used.
  std::vector<std::string> outside_sinks;

  /// Takes from a part of a state what no run can tell.
  std::function<void(StatePart&)> simplify;
  /// Whether an effect changes only such things, so that the state after it need not be captured.
  std::function<bool(const Effect&)> overlooks;
  /// With `key_move`: a move that was made once from a state is not made again.
  std::function<std::unique_ptr<StateKey>()> key_states;
  std::function<Digest(const Spec&, const Scenario&, const Move&, std::size_t attempt)> key_move;
  /// Of points with equal keys only one is tried.
  std::function<PointKeys(const Points&)> key_points;
  /// Crashes with equal keys end alike, if `retry` is the attempt after the first of them, and succeeds.
  std::function<PointKeys(const Points&, const Listing& retry)> key_by_retry;
  /// Lets real time go unwaited.
  bool skips_waits = false;
  bool starts_warm = false;

  /// Asked of every real attempt, retries too: how it breaks the condition. Empty if it does not.
  std::function<std::string(const Attempt&)> breach;
  bool needs_all_events = false;  ///< For that.
  /// For an attempt with a breach: one that claims less, and that may take its place.
  std::function<Reduction(const Attempt&)> narrow;
};

using Reductions = std::vector<Reduction>;

/// It stays idle unless some clean attempt has `least_effects` on files that no later run looks at.
[[nodiscard]] Reduction unread_reduction(std::size_t least_effects);

/// It merges no fewer than `least_effects` effects in a row.
[[nodiscard]] Reduction overwritten_reduction(std::size_t least_effects);

/// Points are merged by the first that has a key for them.
[[nodiscard]] Reductions all_reductions();

}  // namespace samesink
