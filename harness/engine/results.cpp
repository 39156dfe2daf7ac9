#include "harness/engine/results.h"

#include <algorithm>

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

bool accepts(const Acceptance& entry, const FailureKind& kind, const Outcome& outcome) {
  const std::optional<BuildsOn>& builds_on = type_of(entry.fault).builds_on;
  const bool has_fault =
      std::ranges::count(kind.faults, entry.fault) > 0 || (builds_on && builds_on->mixes && kind.faults.size() > 1);
  const auto matches = [&](const std::string& label) { return glob_matches(entry.effect, label); };
  // An entry that names a symptom does not cover a trial that shows others too.
  const auto is_covered = [&](const Difference& difference) {
    return !entry.symptom || difference.symptom == *entry.symptom;
  };
  return has_fault && std::ranges::all_of(outcome.differences, is_covered) &&
         (entry.effect.empty() || std::ranges::any_of(outcome.labels, matches));
}

}  // namespace

Tier Share::tier() const {
  if (of(Tier::kCore) > 0) {
    return Tier::kCore;
  }
  return of(Tier::kPoint) > 0 ? Tier::kPoint : Tier::kSample;
}

Share& Share::operator+=(const Share& more) {
  std::ranges::transform(counts_, more.counts_, counts_.begin(), std::plus());
  return *this;
}

Share& Share::operator-=(const Share& less) {
  require(std::ranges::equal(counts_, less.counts_, std::greater_equal()), "only what is owed is made");
  std::ranges::transform(counts_, less.counts_, counts_.begin(), std::minus());
  return *this;
}

FailureKind kind_of(const Scenario& scenario, const Outcome& outcome, const Spec& spec) {
  const Difference& first = outcome.differences.front();
  // Keys and files are many to a family; SQL tables and assertions have names that somebody chose.
  const bool chosen_name =
      first.symptom == Symptom::kAssertion || first.sink.empty() || spec.sink(first.sink).traits().sql;
  FailureKind kind{reported_faults(scenario), first.symptom,
                   chosen_name ? table_of(first) : family_of(table_of(first))};
  kind.table = first.symptom == Symptom::kDebris ? first.sink : kind.table;
  const auto entry =
      std::ranges::find_if(spec.acceptances, [&](const Acceptance& one) { return accepts(one, kind, outcome); });
  if (entry != spec.acceptances.end()) {
    kind.acceptance = entry - spec.acceptances.begin();
  }
  return kind;
}

Failure& Results::note_failure(const Trial& trial, const Outcome& outcome, const Spec& spec) {
  const auto [entry, is_new] = failures.try_emplace(kind_of(trial.scenario, outcome, spec));
  Failure& failure = entry->second;
  // A difference only in generated columns is no finding, so it must not stand for those that are.
  const auto order = [](const Differences& differences, const Rank& rank) {
    return std::pair(differences[0].only_generated, rank);
  };
  const bool came_again = failure.standing == Failure::Standing::kArtefact;
  if (is_new || came_again ||
      order(outcome.differences, trial.rank) < order(failure.differences, failure.simplest.rank)) {
    failure.simplest = trial;
    failure.differences = outcome.differences;
  }
  if (came_again) {
    failure.standing = Failure::Standing::kSeen;
    failure.examined.reset();
  }
  failure.counts.try_emplace(trial.account, 0);
  return failure;
}

void Results::record(const Trial& trial, const Outcome& outcome, const Spec& spec) {
  Account& account = accounts[trial.account];
  account.owed -= trial.share;
  if (outcome.kind == Outcome::Kind::kUnreached) {
    // Whether a sample's point comes is itself a matter of chance.
    account.missed += trial.share.tier() == Tier::kSample ? Share() : trial.share;
    return;
  }
  FaultResult& tally = account.tally;
  ++tally.trials;
  tally.points += trial.at_points ? trial.share.total() : 0;
  PointResult::Outcome shown = PointResult::Outcome::kPass;
  if (outcome.kind == Outcome::Kind::kFailed) {
    note_failure(trial, outcome, spec).counts[trial.account] += trial.share.total();
    tally.failed += trial.share.total();
    const bool accepted = kind_of(trial.scenario, outcome, spec).acceptance.has_value();
    shown = accepted ? PointResult::Outcome::kAccepted : PointResult::Outcome::kFail;
  }
  std::ranges::for_each(trial.strip_entries, [&](const Rank& entry) { account.strip.at(entry).outcome = shown; });
}

void Results::reopen() {
  for (auto& [name, account] : accounts) {
    account = {.tally = {.seconds = account.tally.seconds}};
  }
  for (auto& [kind, failure] : failures) {
    std::ranges::for_each(failure.counts, [](auto& count) { count.second = 0; });
  }
  std::ranges::for_each(outline.reductions, [](ReductionResult& saved) { saved.points = 0; });
}

}  // namespace samesink
