#include "harness/engine/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/wording.h"

namespace samesink {
namespace {

using Stop = Results::Stop;

constexpr const char* kCleanRun = "clean run";
constexpr std::size_t kMostRefusals = 100;
constexpr std::size_t kMostWarnings = 20;
// Each starts the search again.
constexpr std::size_t kMostNarrowings = 3;

}  // namespace

Check::Check(const Spec& spec, std::shared_ptr<const Dataset> data, CheckOptions options, Hooks hooks)
    : spec_(spec),
      options_(std::move(options)),
      hooks_(std::move(hooks)),
      reductions_(std::make_shared<const Reductions>(options_.reductions)),
      results_{.outline = {.seed = options_.seed, .records = data->size(), .batches = data->batches()},
               .faults = options_.faults,
               .lists_faults = !options_.replay,
               .require_exhaustive = options_.require_exhaustive,
               .acceptances = spec.acceptances},
      findings_(spec, options_, hooks_, results_, jobs_,
                [this](const auto& is_blamed, const std::string& why) { turn_off(is_blamed, why); }) {
  std::ranges::transform(options_.scenarios, std::back_inserter(results_.scenarios), &NamedScenario::name);
  for (const Reduction& reduction : *reductions_) {
    results_.outline.reductions.push_back({reduction.name});
  }
  jobs_.add({.account = kCleanRun,
             .work = [this, clean = clean_scenario(std::move(data))](Player& player, Job&) -> Job::Then {
               CleanRun made = make_clean_runs(player, clean, spec_);
               Conditions conditions = made.doubts.empty() ? try_conditions(player, clean, made, spec_) : Conditions{};
               return [this, clean, made = std::move(made), conditions = std::move(conditions),
                       limits = player.machine().limits()] {
                 apply(conditions);
                 begin_search(clean, made, limits);
               };
             },
             .searches = false});
}

void Check::apply(const Conditions& conditions) {
  if (!conditions.learnt.empty()) {
    Reductions reductions = *reductions_;
    for (Reduction& reduction : reductions) {
      reduction = conditions.learnt.contains(reduction.name) ? conditions.learnt.at(reduction.name) : reduction;
    }
    reductions_ = std::make_shared<const Reductions>(std::move(reductions));
  }
  turn_off(conditions.unmet);
}

void Check::begin_search(const Scenario& clean, CleanRun clean_run, const MachineLimits& limits) {
  results_.outline.clean_run = count_rows(*clean_run.first.reading);
  results_.outline.doubts = clean_run.doubts;
  if (!clean_run.doubts.empty()) {
    return;
  }
  results_.has_clean_run = true;
  if (const Differences& broken = clean_run.first.reading->broken_assertions; !broken.empty() && !options_.replay) {
    results_.note_failure({kCleanRun, clean, {0}}, {.kind = Outcome::Kind::kFailed, .differences = broken}, spec_);
  }
  if (clean_run.needs_real_waits) {
    turn_off(&Reduction::skips_waits,
             limits.unmoved_clock.empty()
                 ? "the clean run ends otherwise when the service is not waited for in full"
                 : fmt::format("the clean run ends otherwise when {} is left behind", limits.unmoved_clock));
  }
  search_.emplace(spec_, options_, clean, std::move(clean_run), limits, results_, jobs_);
  for (const Fault fault : options_.replay ? std::vector<Fault>{} : all_faults()) {
    if (std::ranges::count(options_.faults, fault) == 0 && search_->why_skipped(fault).empty()) {
      results_.outline.would_apply.push_back(name_of(fault));
    }
  }
  search_->plan();
}

bool Check::has_ended() const { return results_.stop > Stop::kBudget || results_.instability; }

bool Check::is_over() const { return has_ended() ? under_way_ == 0 : jobs_.is_idle(); }

Job* Check::take(std::size_t worker) {
  if (has_ended() || (worker > 0 && (!search_ || !search_->clean_run.why_serial.empty()))) {
    return nullptr;
  }
  Job* job = jobs_.take(worker);
  if (job != nullptr) {
    job->reductions = reductions_;
    ++under_way_;
  }
  return job;
}

Job::Then Check::run(Job& job, Player& player) {
  player.use(job.reductions);
  return job.work(player, job);
}

void Check::finish(Job* job, const Job::Then& then, Notes notes, double seconds) {
  const Job done = jobs_.remove(job, seconds);
  --under_way_;
  for (const auto& [trial, outcome] : done.failures) {
    results_.note_failure(trial, outcome, spec_);
  }
  enter(std::move(notes));
  if (done.searches) {
    results_.accounts[done.account].tally.seconds += seconds;
    search_->planner = done.worker;
  }
  // What passed under a reduction that has been turned off is owed again.
  if (then && (!done.searches || done.reductions == reductions_)) {
    then();
  }
  if (done.searches && jobs_.is_idle(done.account)) {
    plan_audits(done.account);
  }
  if (options_.fail_fast && findings_.any()) {
    stop(Stop::kFirstFinding);
  }
  if (!has_ended()) {
    findings_.examine();
  }
}

void Check::stop(Stop why) {
  results_.stop = std::max(results_.stop, why);
  jobs_.give_up_search();
  if (!has_ended()) {
    findings_.examine();
  }
}

void Check::enter(Notes notes) {
  Report& outline = results_.outline;
  outline.runs += notes.runs;
  for (const auto& [name, saved] : notes.saved) {
    add_savings(*std::ranges::find(outline.reductions, name, &ReductionResult::name), saved);
  }
  if (refusals_.size() < kMostRefusals) {
    refusals_.merge(notes.refusals);
  }
  for (const std::string& warning : notes.warnings) {
    if (outline.warnings.size() < kMostWarnings && std::ranges::count(outline.warnings, warning, &Note::text) == 0) {
      outline.warnings.push_back({warning});
    }
  }
  for (const auto& [name, attempt] : notes.breaches) {
    answer_breach(name, attempt);
  }
}

void Check::answer_breach(const std::string& name, const Attempt& attempt) {
  Reductions reductions = *reductions_;
  const auto blamed = std::ranges::find(reductions, name, &Reduction::name);
  // Another worker may have met the same.
  const std::string why = blamed == reductions.end() || !blamed->breach ? "" : blamed->breach(attempt);
  if (why.empty()) {
    return;
  }
  if (!blamed->narrow || ++narrowings_ > kMostNarrowings) {
    turn_off({{name, why}});
    return;
  }
  *blamed = blamed->narrow(attempt);
  use(std::move(reductions));
}

void Check::turn_off(const std::map<std::string, std::string>& reasons) {
  for (const auto& reason : reasons) {
    turn_off([&](const Reduction& reduction) { return reduction.name == reason.first; }, reason.second);
  }
}

void Check::turn_off(const std::function<bool(const Reduction&)>& is_blamed, const std::string& why) {
  Reductions kept;
  for (const Reduction& reduction : *reductions_) {
    if (is_blamed(reduction)) {
      std::ranges::find(results_.outline.reductions, reduction.name, &ReductionResult::name)->off = why;
    } else {
      kept.push_back(reduction);
    }
  }
  if (kept.size() < reductions_->size()) {
    use(std::move(kept));
  }
}

void Check::use(Reductions reductions) {
  reductions_ = std::make_shared<const Reductions>(std::move(reductions));
  if (search_) {
    jobs_.give_up_search();
    results_.reopen();
    search_->plan();
  }
}

void Check::plan_audits(const std::string& account) {
  const bool skips_something = std::ranges::any_of(*reductions_, [&](const Reduction& reduction) {
    return !reduction.skips_waits || search_->limits.has_real_waits();
  });
  // An audit guards a pass, and a failure has settled that.
  const bool has_failed = std::ranges::any_of(results_.failures, [&](const auto& entry) {
    return !entry.first.acceptance && entry.second.standing != Failure::Standing::kArtefact &&
           entry.second.counts.contains(account);
  });
  // Cold starts are most of an audit's cost, and warm ones have no part in merging points.
  const std::optional<Fault> fault = fault_named(account);
  bool owes_cold = !options_.quick || !fault || fault == Fault::kKill ||
                   (!options_.faults.empty() && fault == options_.faults.front());
  for (Audits::Sample& sample :
       skips_something && !has_failed ? search_->audits.take(account) : std::vector<Audits::Sample>{}) {
    sample.is_cold = std::exchange(owes_cold, false) || search_->limits.has_real_waits();
    search_->add({account, sample.trial.rank, options_.quick ? Tier::kCore : Tier::kPoint,
                  [this, sample = std::move(sample)](Player& player, Job& job) { return audit(player, job, sample); }});
  }
}

Job::Then Check::audit(Player& player, Job& job, const Audits::Sample& sample) {
  const Outcome real = Search::play(player, job, sample.trial,
                                    {.reduced = sample.is_cold ? Manner::Reduced::kNot : Manner::Reduced::kByWarmth});
  const bool differs = real.kind == Outcome::Kind::kFailed;
  // If it fails under the reductions too, then only its merging with another point was wrong.
  const bool only_merged =
      differs && !sample.merged_by.empty() && player.play(sample.trial.scenario, {}).kind == real.kind;
  const std::string seen = differs ? summarise(real.differences.front()) : "";
  return [this, differs, only_merged, seen, merged_by = sample.merged_by] {
    ++results_.outline.audits;
    const auto was_used = [&](const Reduction& reduction) {
      const bool in_every_trial = reduction.key_states || reduction.simplify ||
                                  (reduction.skips_waits && search_->limits.has_real_waits()) ||
                                  search_->saved_by(reduction.name).starts > 0;
      return differs && (reduction.name == merged_by || (!only_merged && in_every_trial));
    };
    turn_off(was_used, fmt::format("a trial that passed fails with no shortcut ({})", seen));
  };
}

}  // namespace samesink
