#include "harness/engine/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "harness/engine/instability.h"
#include "harness/engine/minimise.h"
#include "harness/engine/search/search.h"
#include "reports/wording.h"

namespace samesink {
namespace {

using Standing = Failure::Standing;

constexpr int kWarmTries = 4;

bool is_mixture(const FailureKind& kind, const Failure& failure) {
  return kind.faults.size() > 1 && fault_named(failure.simplest.account);
}

std::string id_of(const FailureKind& kind, int digits) {
  const std::string faults = kind.faults.empty() ? "clean" : join(names_of(kind.faults), "+");
  const Digest digest =
      Hasher().add(faults).add(name_of(kind.symptom)).add(kind.table).add(kind.acceptance.value_or(SIZE_MAX)).digest();
  const std::string hash = fmt::format("{:016x}", digest.low);
  return fmt::format("{}-{}", faults, hash.substr(hash.size() - digits));
}

Note only_generated(const Differences& differences, const Spec& spec) {
  return {fmt::format("{} differs only in {}, which the database generates", table_of(differences[0]),
                      join(differences[0].confined_to, ", ")),
          "leave it out, and compare a join under `queries` if other tables refer to it:\n" +
              lines_to_ignore(differences, spec)};
}

}  // namespace

bool Findings::any() const {
  return std::ranges::any_of(results_.failures, [](const auto& entry) {
    return entry.second.standing == Standing::kConfirmed && !entry.second.confirmed_as.acceptance;
  });
}

/// A failure waits for the simpler trials that might show it too, so that the order in which jobs end changes nothing.
/// If one shows it all the same, it is examined again at the end.
bool Findings::is_ready(const FailureKind& kind, const Failure& failure) const {
  const Trial& trial = failure.simplest;
  if (under_way_.contains(kind) || failure.examined == trial.rank || failure.standing == Standing::kArtefact) {
    return false;
  }
  if (failure.examined) {
    return jobs_.is_idle();
  }
  if (options_.fail_fast || (trial.rank.size() > 1 && trial.rank[1] == kRankOfEarlierFinding && trial.rank[0] > 0)) {
    return true;
  }
  // Mixtures go one at a time and last, since each finding may make those after it needless.
  return is_mixture(kind, failure) ? under_way_.empty() && !jobs_.has_before(trial.rank, std::nullopt)
                                   : !jobs_.has_before(trial.rank, trial.account);
}

void Findings::examine() {
  std::vector<std::pair<const FailureKind, Failure>*> simplest_first;
  simplest_first.reserve(results_.failures.size());
  for (auto& entry : results_.failures) {
    simplest_first.push_back(&entry);
  }
  std::ranges::sort(simplest_first, {}, [](const auto* entry) -> const Rank& { return entry->second.simplest.rank; });
  for (auto* entry : simplest_first) {
    if (is_ready(entry->first, entry->second)) {
      begin(entry->first, entry->second);
    }
  }
}

void Findings::begin(const FailureKind& kind, Failure& failure) {
  failure.examined = failure.simplest.rank;
  if (failure.differences[0].only_generated) {
    leave_undecided(kind, only_generated(failure.differences, spec_));
    return;
  }
  const bool mixture = is_mixture(kind, failure);
  if (mixture && absorb(kind, kind.faults)) {
    return;
  }
  const auto file = std::ranges::find(options_.scenarios, failure.simplest.account, &NamedScenario::name);
  const auto inquiry = std::make_shared<Inquiry>(
      Inquiry{kind, failure, file != options_.scenarios.end() && (file->file.saved || options_.replay),
              failure.simplest.scenario});
  add_job("shrinking", kind, [this, inquiry, mixture](Player& player) -> Job::Then {
    if (!inquiry->verbatim) {
      inquiry->smallest = minimise(player, inquiry->kind, inquiry->failure, spec_, hooks_.out_of_time);
      inquiry->is_minimal = !hooks_.out_of_time();
    }
    return [this, inquiry, mixture] {
      if (!mixture || !absorb(inquiry->kind, reported_faults(inquiry->smallest))) {
        add_job("confirming", inquiry->kind,
                [this, inquiry](Player& next) { return confirm_smallest(next, *inquiry); });
      }
    };
  });
}

bool Findings::absorb(const FailureKind& kind, const std::vector<Fault>& faults) {
  Failure& mixture = results_.failures.at(kind);
  const auto simpler = std::ranges::find_if(results_.failures, [&](const auto& entry) {
    const FailureKind& told = entry.second.confirmed_as;
    return entry.second.standing == Standing::kConfirmed && &entry.second != &mixture && !told.faults.empty() &&
           told.symptom == kind.symptom && told.table == kind.table && told.acceptance == kind.acceptance &&
           std::ranges::includes(faults, told.faults);
  });
  // One that has been told stays so, for others may have been handed to it.
  if (simpler == results_.failures.end() || mixture.standing == Standing::kConfirmed) {
    return false;
  }
  mixture.standing = Standing::kAbsorbed;
  mixture.confirmed_as = simpler->second.confirmed_as;
  return true;
}

void Findings::add_job(const char* stage, const FailureKind& kind, std::function<Job::Then(Player&)> work) {
  under_way_.insert(kind);
  jobs_.add({.account = stage,
             .rank = results_.failures.at(kind).simplest.rank,
             .work = [this, kind, work = std::move(work)](Player& player, Job&) -> Job::Then {
               return [this, kind, then = work(player)] {
                 under_way_.erase(under_way_.find(kind));
                 then();
               };
             },
             .searches = false});
}

std::string Findings::text_of(const Scenario& scenario, const std::string& about) const {
  return write_scenario({.about = about,
                         .spec = options_.saved_spec,
                         .saved = true,
                         .faults = reported_faults(scenario),
                         .scenario = scenario});
}

Job::Then Findings::confirm_smallest(Player& player, const Inquiry& inquiry) {
  const Scenario& whole = inquiry.failure.simplest.scenario;
  const auto confirm_file = [&](const Scenario& scenario) {
    // What is run is what the file says, so that the file is known to work.
    const TomlTable file = TomlTable::parse(text_of(scenario, ""), "the saved finding");
    return confirm(player, read_scenario(file, scenario.data).scenario, spec_);
  };
  Confirmation confirmation = confirm_file(inquiry.smallest);
  if (confirmation.evidence) {
    confirmation.evidence->is_minimal = inquiry.is_minimal;
  } else if (inquiry.smallest.steps != whole.steps) {
    confirmation = confirm_file(whole);
  }
  if (!confirmation.instability.empty()) {
    return [this, note = explain_instability(confirmation.instability, spec_)] { results_.instability = note; };
  }
  if (!confirmation.evidence) {
    return explain_absence(player, inquiry);
  }
  if (const Differences& differences = confirmation.evidence->differences; differences[0].only_generated) {
    return [this, kind = inquiry.kind, note = only_generated(differences, spec_)] { leave_undecided(kind, note); };
  }
  return [this, kind = inquiry.kind, confirmed_as = confirmation.kind, finding = tell(inquiry, confirmation)] {
    keep(kind, confirmed_as, finding);
  };
}

/// A failure that comes again under some reductions, and never without them, is their doing.
Job::Then Findings::explain_absence(Player& player, const Inquiry& inquiry) {
  const Scenario& scenario = inquiry.failure.simplest.scenario;
  const auto fails = [&](const Manner& manner) { return player.play(scenario, manner).kind == Outcome::Kind::kFailed; };
  const bool by_waits = fails({.reduced = Manner::Reduced::kWaitsOnly});
  player.forget();
  const Scenario clean = reference_of(scenario);
  if (const History real = player.run(clean, {.reduced = Manner::Reduced::kNot}).history; real.reading) {
    player.adopt_reference(clean, real.reading);
  }
  // It may need one fork server's draws, and each try begins with another.
  bool by_warmth = false;
  for (int tries = 0; !by_waits && !by_warmth && tries < kWarmTries; ++tries) {
    const Outcome outcome = player.play(scenario, {.reduced = Manner::Reduced::kByWarmth, .keeps_attempts = true});
    const auto was_warm = [](const Attempt& attempt) { return attempt.warm.made > 0; };
    tries += std::ranges::any_of(outcome.history.attempts, was_warm) ? 0 : kWarmTries;
    by_warmth = tries < kWarmTries && outcome.kind == Outcome::Kind::kFailed;
  }
  // The second time, it starts from restored states.
  std::ignore = player.play(clean, {});
  const bool by_states = !by_waits && !by_warmth && fails({.captures = true});
  return [this, by_waits, by_warmth, by_states, kind = inquiry.kind, seen = summarise(inquiry.failure.differences[0])] {
    leave_undecided(kind, {fmt::format("a trial failed ({}) but did not come back in real runs from the start", seen),
                           "the pipeline may depend on timing or chance"});
    const std::size_t before = std::ranges::count(results_.outline.reductions, "", &ReductionResult::off);
    blame_(
        [&](const Reduction& one) {
          return (by_waits && one.skips_waits) || (by_warmth && one.starts_warm) ||
                 (by_states && (one.key_states || one.simplify));
        },
        fmt::format("with it a trial failed ({}) that passes without it", seen));
    Failure& failure = results_.failures.at(kind);
    if (failure.standing == Standing::kUndecided &&
        std::cmp_less(std::ranges::count(results_.outline.reductions, "", &ReductionResult::off), before)) {
      failure.standing = Standing::kArtefact;
    }
  };
}

Finding Findings::tell(const Inquiry& inquiry, const Confirmation& confirmation) const {
  const Evidence& evidence = *confirmation.evidence;
  const Trial& trial = inquiry.failure.simplest;
  Finding finding = hooks_.tell(evidence);
  finding.faults = names_of(confirmation.kind.faults);
  finding.table = table_of(finding.differences[0]);
  finding.summary = summarise(finding.differences[0]);
  finding.records = distinct_records(evidence.scenario).size();
  finding.original_records = distinct_records(trial.scenario).size();
  finding.found_by = trial.account;
  finding.confirmations = confirmation.tries;
  finding.reproduced = confirmation.reproduced;
  finding.rank = trial.rank;
  for (const Difference& difference : finding.differences) {
    if (std::ranges::count(finding.symptoms, difference.symptom) == 0) {
      finding.symptoms.push_back(difference.symptom);
    }
  }
  finding.scenario_text = text_of(evidence.scenario, finding.summary);
  return finding;
}

void Findings::keep(const FailureKind& kind, const FailureKind& confirmed_as, Finding finding) {
  constexpr int kUsualDigits = 4;
  constexpr int kAllDigits = 16;
  Failure& failure = results_.failures.at(kind);
  // Others may have been handed to what it was first confirmed as.
  if (failure.standing == Standing::kConfirmed && failure.confirmed_as != confirmed_as) {
    return;
  }
  finding.id = id_of(confirmed_as, kUsualDigits);
  if (ids_.contains(finding.id) && ids_.at(finding.id) != confirmed_as) {
    finding.id = id_of(confirmed_as, kAllDigits);
  }
  const bool is_news = ids_.emplace(finding.id, confirmed_as).second;
  const bool is_simplest = std::ranges::none_of(results_.failures, [&](const auto& entry) {
    const Failure& other = entry.second;
    return other.standing == Standing::kConfirmed && other.confirmed_as == confirmed_as &&
           other.finding.rank < finding.rank;
  });
  failure.standing = Standing::kConfirmed;
  failure.confirmed_as = confirmed_as;
  failure.finding = std::move(finding);
  if (is_simplest) {
    hooks_.keep(failure.finding, is_news && !confirmed_as.acceptance);
  }
}

void Findings::leave_undecided(const FailureKind& kind, Note note) {
  if (Failure& failure = results_.failures.at(kind); failure.standing != Standing::kConfirmed) {
    failure.standing = Standing::kUndecided;
    failure.note = std::move(note);
  }
}

}  // namespace samesink
