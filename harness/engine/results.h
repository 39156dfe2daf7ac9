#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/engine/play.h"
#include "reports/report.h"

namespace samesink {

/// A trial's place in the plan, which depends on neither `--jobs` nor `--shard`. Smaller is simpler.
using Rank = std::vector<std::uint64_t>;

/// In the order in which trials are made.
enum class Tier {
  kCore,    ///< Without it, its fault cannot pass.
  kPoint,   ///< Without it, its fault was not tried exhaustively.
  kSample,  ///< One of a seeded few.
};

/// A count of points, or of trials that have none, for each tier.
class Share {
 public:
  Share() = default;
  explicit Share(Tier tier) { ++counts_.at(static_cast<std::size_t>(tier)); }

  [[nodiscard]] std::size_t of(Tier tier) const { return counts_.at(static_cast<std::size_t>(tier)); }
  [[nodiscard]] std::size_t total() const { return counts_[0] + counts_[1] + counts_[2]; }
  /// The first that it has a count for.
  [[nodiscard]] Tier tier() const;
  Share& operator+=(const Share& more);
  Share& operator-=(const Share& less);

 private:
  std::array<std::size_t, 3> counts_{};
};

struct Trial {
  std::string account;  ///< The fault or scenario file that it is counted under.
  Scenario scenario;
  Rank rank;
  Share share;                      ///< What it stands for.
  bool at_points = false;           ///< Those are points.
  std::vector<Rank> strip_entries;  ///< And these their entries in the account's strip.
  bool is_at_sink = false;          ///< As for its job.
};

/// What makes failing trials one finding.
struct FailureKind {
  std::vector<Fault> faults;
  Symptom symptom = Symptom::kStuck;
  std::string table;
  std::optional<std::size_t> acceptance;  ///< The `[[accept]]` entry that it matches.

  auto operator<=>(const FailureKind&) const = default;
};

/// Requires a failed outcome.
[[nodiscard]] FailureKind kind_of(const Scenario& scenario, const Outcome& outcome, const Spec& spec);

/// Failing trials of one kind. None is ever dropped.
struct Failure {
  enum class Standing {
    kSeen,
    kConfirmed,  ///< It came back from the start, as `finding`.
    kAbsorbed,   ///< Fewer faults are enough for it, and `confirmed_as` tells it.
    kUndecided,  ///< For the reason in `note`.
    kArtefact,   ///< A reduction caused it, and has been turned off.
  };

  Trial simplest;
  Differences differences;
  std::map<std::string, std::size_t> counts;  ///< By account: its points, or else trials, that show it.
  Standing standing = Standing::kSeen;
  std::optional<Rank> examined;  ///< Of the trial that its standing rests on.
  FailureKind confirmed_as;
  Finding finding;
  Note note;
};

/// The trials of one fault or scenario file.
struct Account {
  std::string skipped;      ///< Why it cannot apply.
  std::string why_untried;  ///< If it is set, that is why it is skipped if it turns out to have no trial.
  Note obstacle;            ///< Why it cannot be judged.
  Share owed;               ///< Planned, and not yet made.
  Share missed;             ///< Made, but the point never came.
  bool sampled = false;     ///< Its definition holds more single trials than were planned.
  bool elsewhere = false;   ///< Another shard has trials of it.
  FaultResult tally;        ///< Its counts, coverage and time.
  std::map<Rank, PointResult> strip;
};

/// All that a check has learnt so far. `decide` can be asked of it at any moment.
struct Results {
  /// Why the search ended before its work did.
  enum class Stop { kNot, kBudget, kFirstFinding, kInterrupt, kError };

  /// What needs no deciding: the clean run, the runs, the reductions, and doubts and warnings about the whole.
  Report outline;
  std::vector<std::string> scenarios;
  std::vector<Fault> faults;
  bool lists_faults = true;
  bool require_exhaustive = false;
  std::vector<Acceptance> acceptances;
  bool has_clean_run = false;       ///< And it gave no reason for doubt.
  std::optional<Note> instability;  ///< Clean runs differed later on, so nothing stands.
  Stop stop = Stop::kNot;
  std::map<std::string, Account> accounts;
  std::map<FailureKind, Failure> failures;

  /// Keeps a failure, whether or not its trial is counted.
  Failure& note_failure(const Trial& trial, const Outcome& outcome, const Spec& spec);
  /// Counts a trial that was owed.
  void record(const Trial& trial, const Outcome& outcome, const Spec& spec);
  /// Owes again what passed, since it rested on a reduction that no longer holds.
  void reopen();
};

/// The only source of a verdict.
[[nodiscard]] Report decide(const Results& results);

}  // namespace samesink
