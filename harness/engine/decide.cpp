#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "harness/engine/results.h"
#include "reports/wording.h"

namespace samesink {
namespace {

using Standing = Failure::Standing;
using Stop = Results::Stop;

bool is_told(const Failure& failure) {
  return failure.standing == Standing::kConfirmed || failure.standing == Standing::kAbsorbed;
}

std::string what_would_finish(Stop stop) {
  switch (stop) {
    case Stop::kBudget:
      return "raise --budget, or use --shard; --quick tries only what a pass needs";
    case Stop::kFirstFinding:
      return "--fail-fast stopped the check at its first finding";
    default:
      return "run the check to its end";
  }
}

/// What was seen of a failure that is no finding.
Note sighting_of(const Failure& failure, const Results& results) {
  if (failure.standing == Standing::kUndecided) {
    return failure.note;
  }
  const std::string seen = summarise(failure.differences.front());
  if (results.instability) {
    return {fmt::format("a trial failed ({}), but clean runs differ too", seen)};
  }
  return {fmt::format("a trial failed ({}), and the check ended before that was confirmed", seen),
          what_would_finish(results.stop)};
}

/// Why an account with no finding does not pass; empty if it does.
Note doubt_about(const std::string& name, const Account& account, const Results& results) {
  for (const auto& [kind, failure] : results.failures) {
    // A reduction's artefact is cleared only by a whole search without that reduction.
    const bool is_cleared = failure.standing == Standing::kArtefact && results.stop == Stop::kNot;
    if (failure.counts.contains(name) && !is_cleared && (!is_told(failure) || results.instability)) {
      return sighting_of(failure, results);
    }
  }
  if (!results.has_clean_run || results.instability) {
    return {"not judged"};
  }
  if (!account.obstacle.text.empty()) {
    return account.obstacle;
  }
  const FaultResult& tally = account.tally;
  const char* const differing_effects = "its effects differ from run to run; compare two runs of `samesink trace`";
  if (account.owed.of(Tier::kCore) > 0) {
    return {tally.trials == 0 ? "no trial was made" : "its core was not all tried", what_would_finish(results.stop)};
  }
  if (account.missed.total() > std::max(tally.points, tally.trials)) {
    return {"most of its points did not come again when they were tried", differing_effects};
  }
  if (const std::size_t missed = account.missed.of(Tier::kCore); missed > 0) {
    return {fmt::format("{} of its core did not come again when tried", plural(missed, "point")), differing_effects};
  }
  if (tally.trials == 0 && !account.elsewhere) {
    return {"no trial was made, since the runs did nothing that it could strike",
            "`samesink trace` lists what they do; what is written under `writable` is not seen"};
  }
  if (results.require_exhaustive && account.owed.of(Tier::kPoint) + account.missed.total() > 0) {
    return {"--require-exhaustive was not met", account.missed.total() > 0
                                                    ? "some points did not come again when they were tried"
                                                    : "check it with neither --quick nor --budget, or use --shard"};
  }
  return {};
}

FaultResult result_of(const std::string& name, const Results& results) {
  const auto found = results.accounts.find(name);
  const Account& account = found == results.accounts.end() ? Account{} : found->second;
  FaultResult result = account.tally;
  result.name = name;
  if (!account.skipped.empty()) {
    return {.name = name, .verdict = Verdict::kSkipped, .reason = {account.skipped}};
  }
  const bool had_no_trial = result.trials + account.owed.total() + account.missed.total() == 0 && !account.elsewhere;
  if (had_no_trial && account.obstacle.text.empty() && !account.why_untried.empty()) {
    return {.name = name, .verdict = Verdict::kSkipped, .reason = {account.why_untried}};
  }
  result.untried = account.owed.total() + account.missed.total();
  result.core_untried = account.owed.of(Tier::kCore) + account.missed.of(Tier::kCore);
  result.exhaustive = results.has_clean_run && account.obstacle.text.empty() && !account.sampled &&
                      result.untried == account.owed.of(Tier::kSample) && (result.trials > 0 || account.elsewhere);
  result.coverage = result.untried > 0 ? "" : result.coverage;
  std::ranges::transform(account.strip, std::back_inserter(result.strip),
                         [](const auto& entry) { return entry.second; });
  const bool fails = !results.instability && std::ranges::any_of(results.failures, [&](const auto& entry) {
    return is_told(entry.second) && !entry.second.confirmed_as.acceptance && entry.second.counts.contains(name);
  });
  result.coverage =
      fails && result.failed == 0 ? "a trial beside these failed, such as a saved finding" : result.coverage;
  result.reason = fails ? Note{} : doubt_about(name, account, results);
  result.verdict = fails ? Verdict::kFail : (result.reason.text.empty() ? Verdict::kPass : Verdict::kInconclusive);
  return result;
}

/// Failures that came back alike are one finding, which the simplest of them tells.
void add_findings(const Results& results, Report& report) {
  std::map<FailureKind, std::pair<const Failure*, std::map<std::string, std::size_t>>> by_kind;
  for (const auto& [kind, failure] : results.failures) {
    if (!is_told(failure)) {
      continue;
    }
    auto& [teller, counts] = by_kind[failure.confirmed_as];
    if (failure.standing == Standing::kConfirmed &&
        (teller == nullptr || failure.finding.rank < teller->finding.rank)) {
      teller = &failure;
    }
    std::ranges::for_each(
        failure.counts, [&](const auto& count) { by_kind[failure.confirmed_as].second[count.first] += count.second; });
  }
  for (const auto& [kind, told] : by_kind) {
    Finding finding = told.first->finding;
    const std::string own_fault = join(finding.faults, "+");
    finding.found_by = told.second.contains(own_fault) ? own_fault : finding.found_by;
    finding.points = told.second.at(finding.found_by);
    finding.accepted_because = kind.acceptance ? results.acceptances.at(*kind.acceptance).reason : "";
    (kind.acceptance ? report.accepted : report.findings).push_back(std::move(finding));
  }
  std::ranges::stable_sort(report.findings, {}, &Finding::rank);
  std::ranges::stable_sort(report.accepted, {}, &Finding::rank);
  for (std::size_t index = 0; index < results.acceptances.size(); ++index) {
    const Acceptance& entry = results.acceptances[index];
    const auto is_matched = [&](const auto& found) { return found.first.acceptance == index; };
    if (std::ranges::count(results.faults, entry.fault) > 0) {
      report.accepts.push_back({entry.entry, std::ranges::any_of(by_kind, is_matched)});
    }
  }
}

}  // namespace

Report decide(const Results& results) {
  Report report = results.outline;
  report.interrupted = results.stop == Stop::kInterrupt;
  for (const std::string& name : results.scenarios) {
    report.scenarios.push_back(result_of(name, results));
  }
  for (const Fault fault : results.lists_faults ? all_faults() : std::vector<Fault>{}) {
    const bool chosen = std::ranges::count(results.faults, fault) > 0;
    report.faults.push_back(chosen ? result_of(name_of(fault), results) : FaultResult{.name = name_of(fault)});
  }
  if (results.instability) {
    report.doubts.push_back(*results.instability);
  } else if (results.has_clean_run) {
    add_findings(results, report);
  }
  // A failure that no line of the report tells: the clean run's own, or one behind another's verdict or an error.
  for (const auto& [kind, failure] : results.failures) {
    const Note seen = sighting_of(failure, results);
    const auto tells_it = [&](const FaultResult& result) { return result.reason == seen; };
    const bool has_line = !report.error && (std::ranges::any_of(report.faults, tells_it) ||
                                            std::ranges::any_of(report.scenarios, tells_it));
    if (!is_told(failure) && failure.standing != Standing::kArtefact && !has_line && !results.instability &&
        std::ranges::count(report.doubts, seen) == 0) {
      report.doubts.push_back(seen);
    }
  }
  report.verdict = verdict_of(report);
  return report;
}

}  // namespace samesink
