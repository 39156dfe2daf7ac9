#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/trial/player.h"
#include "reports/report.h"

namespace samesink {

/// A trial's place in the plan, which depends on neither `--jobs` nor `--shard`. Smaller is simpler.
using Rank = std::vector<std::uint64_t>;

struct Trial {
  std::string account;  ///< The fault or scenario file that it is counted under.
  Scenario scenario;
  Rank rank;
  std::size_t points = 0;           ///< How many points it stands for; 0 for a fault that has none.
  std::vector<Rank> strip_entries;  ///< Those points, in the account's strip.
};

/// What makes failing trials one finding.
struct FailureKind {
  std::vector<Fault> faults;
  Symptom symptom = Symptom::kStuck;
  std::string table;
  std::optional<std::size_t> acceptance;  ///< The `[[accept]]` entry that it matches.

  auto operator<=>(const FailureKind&) const = default;
};

/// As a report names them: a second kill counts again, and the rerun that carries a clock or an eviction does not.
[[nodiscard]] std::vector<Fault> reported_faults(const Scenario& scenario);

/// Requires a failed outcome.
[[nodiscard]] FailureKind kind_of(const Scenario& scenario, const Outcome& outcome, const Spec& spec);

/// Failing trials of one kind, as yet unconfirmed.
struct Suspicion {
  FailureKind kind;
  Trial simplest;
  std::vector<Difference> differences;
  std::map<std::string, std::size_t> counts;  ///< By account: its points, or else trials, that show it.
};

/// Counts trials and groups their failures. Any thread may call it.
class Ledger {
 public:
  explicit Ledger(const Spec& spec) : spec_(spec) {}

  void record(const Trial& trial, const Outcome& outcome);
  /// A failure that is not counted as a trial: an audit's, or that of the previous check's finding.
  void suspect(const Trial& trial, const Outcome& outcome);
  void leave_untried(const std::string& account, std::size_t count);
  void add_to_strip(const std::string& account, const Rank& entry, PointResult point);
  /// For anything else about an account.
  void amend(const std::string& account, const std::function<void(FaultResult&)>& change);

  /// Its verdict is left as it was set. An account is exhaustive until it is told otherwise.
  [[nodiscard]] FaultResult result(const std::string& account) const;
  /// Simplest first.
  [[nodiscard]] std::vector<Suspicion> suspicions() const;
  /// Forgets an account, so that it can be searched again.
  void reopen(const std::string& account);

 private:
  struct Account {
    FaultResult result{.exhaustive = true};
    std::map<Rank, PointResult> strip;
    std::map<FailureKind, Suspicion> suspicions;
  };

  Suspicion& note_failure(const Trial& trial, const Outcome& outcome);

  const Spec& spec_;
  mutable std::mutex mutex_;
  std::map<std::string, Account> accounts_;
};

}  // namespace samesink
