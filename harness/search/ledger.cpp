#include "harness/search/ledger.h"

#include <algorithm>

#include "adapters/base/text.h"
#include "harness/search/vocabulary.h"

namespace samesink {
namespace {

bool accepts(const Acceptance& entry, const FailureKind& kind, const Outcome& outcome) {
  const bool has_fault =
      std::ranges::count(kind.faults, entry.fault) > 0 || (entry.fault == Fault::kCombined && kind.faults.size() > 1);
  const auto matches = [&](const std::string& label) { return glob_matches(entry.effect, label); };
  // An entry that names a symptom does not cover a trial that shows others too.
  const auto is_covered = [&](const Difference& difference) {
    return !entry.symptom || difference.symptom == *entry.symptom;
  };
  return has_fault && std::ranges::all_of(outcome.differences, is_covered) &&
         (entry.effect.empty() || std::ranges::any_of(outcome.labels, matches));
}

}  // namespace

std::vector<Fault> reported_faults(const Scenario& scenario) {
  std::vector<Fault> faults = faults_of(scenario);
  if (faults.size() == 2 && (faults[1] == Fault::kClock || faults[1] == Fault::kEvict) &&
      (faults[0] == Fault::kRerun || faults[0] == (faults[1] == Fault::kClock ? Fault::kKill : Fault::kReplay))) {
    return {faults[1]};
  }
  std::size_t injections = 0;
  std::ranges::for_each(scenario.steps, [&](const Step& step) { injections += step.injections.size(); });
  if (faults.size() == 1 && injections > 1) {
    faults.push_back(faults[0]);
  }
  return faults;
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

Suspicion& Ledger::note_failure(const Trial& trial, const Outcome& outcome) {
  const FailureKind kind = kind_of(trial.scenario, outcome, spec_);
  const auto [entry, is_new] = accounts_[trial.account].suspicions.try_emplace(kind, Suspicion{.kind = kind});
  Suspicion& suspicion = entry->second;
  // A difference only in generated columns is no finding, so it must not stand for those that are.
  const auto order = [](const std::vector<Difference>& differences, const Rank& rank) {
    return std::pair(differences[0].only_generated, rank);
  };
  if (is_new || order(outcome.differences, trial.rank) < order(suspicion.differences, suspicion.simplest.rank)) {
    suspicion.simplest = trial;
    suspicion.differences = outcome.differences;
  }
  return suspicion;
}

void Ledger::record(const Trial& trial, const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  Account& account = accounts_[trial.account];
  FaultResult& result = account.result;
  const std::size_t weight = std::max<std::size_t>(trial.points, 1);
  if (outcome.kind == Outcome::Kind::kUnreached) {
    result.untried += weight;
    result.exhaustive = false;
    return;
  }
  ++result.trials;
  result.points += trial.points;
  result.states += trial.points > 0 ? 1 : 0;
  PointResult::Outcome shown = PointResult::Outcome::kPass;
  if (outcome.kind == Outcome::Kind::kFailed) {
    Suspicion& suspicion = note_failure(trial, outcome);
    suspicion.counts[trial.account] += weight;
    result.failed += weight;
    shown = suspicion.kind.acceptance ? PointResult::Outcome::kAccepted : PointResult::Outcome::kFail;
  }
  std::ranges::for_each(trial.strip_entries, [&](const Rank& entry) { account.strip.at(entry).outcome = shown; });
}

void Ledger::suspect(const Trial& trial, const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  note_failure(trial, outcome).counts.try_emplace(trial.account, 0);
}

void Ledger::leave_untried(const std::string& account, std::size_t count) {
  amend(account, [&](FaultResult& result) {
    result.untried += count;
    result.exhaustive = false;
  });
}

void Ledger::add_to_strip(const std::string& account, const Rank& entry, PointResult point) {
  const std::scoped_lock lock(mutex_);
  accounts_[account].strip[entry] = std::move(point);
}

void Ledger::amend(const std::string& account, const std::function<void(FaultResult&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(accounts_[account].result);
}

FaultResult Ledger::result(const std::string& account) const {
  const std::scoped_lock lock(mutex_);
  const auto found = accounts_.find(account);
  FaultResult result = found == accounts_.end() ? Account{}.result : found->second.result;
  result.name = account;
  if (found != accounts_.end()) {
    std::ranges::transform(found->second.strip, std::back_inserter(result.strip),
                           [](const auto& entry) { return entry.second; });
  }
  return result;
}

std::vector<Suspicion> Ledger::suspicions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Suspicion> all;
  for (const auto& [name, account] : accounts_) {
    std::ranges::transform(account.suspicions, std::back_inserter(all), [](const auto& entry) { return entry.second; });
  }
  std::ranges::sort(
      all, {}, [](const Suspicion& one) { return std::pair(one.differences[0].only_generated, one.simplest.rank); });
  std::vector<Suspicion> merged;
  for (Suspicion& one : all) {
    if (const auto same = std::ranges::find(merged, one.kind, &Suspicion::kind); same != merged.end()) {
      same->counts.merge(one.counts);
    } else {
      merged.push_back(std::move(one));
    }
  }
  return merged;
}

void Ledger::reopen(const std::string& account) {
  const std::scoped_lock lock(mutex_);
  accounts_.erase(account);
}

}  // namespace samesink
