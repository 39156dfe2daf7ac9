#include "harness/engine/search/search.h"

#include <algorithm>

#include "scenarios/faults/fault_type.h"
#include "scenarios/schedules.h"

namespace samesink {
namespace {

// Threads may order their effects otherwise than when the points were listed.
constexpr int kTriesAtAPoint = 3;

bool is_mixer(Fault fault) { return type_of(fault).builds_on && type_of(fault).builds_on->mixes; }

template <typename Test>
bool any_effect(const History& history, const Test& test) {
  return std::ranges::any_of(history.attempts, [&](const Attempt& attempt) {
    return std::ranges::any_of(attempt.events, test, &Event::effect);
  });
}

}  // namespace

Search::Search(const Spec& own_spec, const CheckOptions& own_options, Scenario own_clean, CleanRun own_clean_run,
               MachineLimits own_limits, Results& own_results, JobQueue& jobs)
    : spec(own_spec),
      options(own_options),
      clean(std::move(own_clean)),
      clean_run(std::move(own_clean_run)),
      limits(std::move(own_limits)),
      results(own_results),
      audits(options.seed, options.quick),
      jobs_(jobs) {}

void Search::plan() {
  planner.reset();
  audits.clear();
  const auto can_be_seen = [&](const std::string& account, const std::vector<Fault>& faults) {
    results.accounts[account].obstacle = std::ranges::any_of(faults, needs_tracing) ? limits.untraced : Note{};
    return results.accounts[account].obstacle.text.empty();
  };
  for (std::size_t number = 0; number < options.scenarios.size(); ++number) {
    if (const auto& [name, file] = options.scenarios[number]; can_be_seen(name, faults_of(file.scenario))) {
      plan_scenario(*this, number);
    }
  }
  for (const Fault fault : options.faults) {
    const auto& skipped = results.accounts[name_of(fault)].skipped = why_skipped(fault);
    if (skipped.empty() && can_be_seen(name_of(fault), {fault})) {
      plan_fault(fault);
    }
  }
  if (limits.untraced.text.empty()) {
    plan_earlier_findings(*this);
  }
}

void Search::plan_fault(Fault fault) {
  const FaultType& type = type_of(fault);
  if (type.scheduling) {
    plan_deliveries(*this, fault);
  }
  if (type.at_point && type.at_point->nature == AtPoint::Nature::kInterleaving) {
    plan_interleavings(*this, fault);
  } else if (type.at_point && type.at_point->nature == AtPoint::Nature::kOvertaking) {
    plan_overtakings(*this, fault);
  } else if (type.builds_on && type.builds_on->twice) {
    plan_second_crashes(*this, fault, type.builds_on->fault);
  } else if (type.at_point || type.builds_on) {
    for (const std::size_t step : steps_for(fault)) {
      Trial base{type.name, clean, rank_of(fault)};
      if (type.builds_on && type.builds_on->prepare != nullptr) {
        type.builds_on->prepare(base.scenario.steps[step]);
      }
      plan_points(*this, base, step, type.builds_on ? type.builds_on->fault : fault);
    }
  }
  if (is_mixer(fault)) {
    plan_mixtures(*this, fault);
  }
}

bool Search::is_ours(const Rank& part) const {
  Hasher hasher;
  std::ranges::for_each(part, [&](std::uint64_t number) { hasher.add(number); });
  return hasher.digest().low % options.shards + 1 == options.shard;
}

std::string Search::why_skipped(Fault fault) const {
  const Dataset& data = *clean.data;
  const FaultType& type = type_of(fault);
  if (type.needs_records && data.size() == 0) {
    return "there is no [source]";
  }
  const bool unseen = !limits.untraced.text.empty();
  const auto is_to_sink = [](const Effect& effect) { return effect.op == Op::kRequest && !effect.sink.empty(); };
  const auto is_members = [](const Effect& effect) { return effect.in_group && !effect.is_look(); };
  const auto goes_to_sql_server = [&](const SourceSpec& source) {
    const SinkType::Traits traits =
        source.into_sink.empty() ? SinkType::Traits{} : spec.sink(source.into_sink).traits();
    return traits.sql && traits.server;
  };
  const PipelineShape shape{
      .data = data,
      .input_accumulates = std::ranges::any_of(spec.sources, accumulates, &SourceSpec::mode),
      .has_server = spec.any_sink(&SinkType::Traits::server),
      .has_http = spec.any_sink(&SinkType::Traits::http) || spec.any_sink(&SinkType::Traits::takes_status),
      .sends_requests = unseen || any_effect(clean_run.first, is_to_sink),
      .sends_http = unseen || any_effect(clean_run.first, &Effect::takes_status),
      .sends_batches =
          (unseen && spec.any_sink(&SinkType::Traits::cloud)) || any_effect(clean_run.first, &Effect::is_batch),
      .has_expiring_keys = spec.any_sink(&SinkType::Traits::evicts),
      .has_groups = spec.any_sink(&SinkType::Traits::broker),
      .joins_group = unseen || any_effect(clean_run.first, is_members),
      .is_service = spec.pipeline.service,
      .all_input_accumulates = std::ranges::all_of(spec.sources, accumulates, &SourceSpec::mode),
      .has_log = spec.any_source(SourceMode::kLog),
      .delivers_to_sql_server = std::ranges::any_of(spec.sources, goes_to_sql_server),
      .has_company = unseen || any_effect(clean_run.first,
                                          [](const Effect& effect) { return effect.has_company && !effect.is_look(); }),
      .unmoved_clock = limits.unmoved_clock};
  std::string why = type.why_skipped == nullptr ? "" : type.why_skipped(shape);
  if (why.empty() && brings_next_delivery(fault) && steps_for(fault).empty()) {
    return data.batches() == 1 ? why_no_second_batch(shape)
                               : "neighbouring batches share records that must keep their order";
  }
  return why;
}

bool Search::may_mix(Fault fault) const {
  const bool is_chosen =
      options.faults.size() == 1 ? type_of(fault).on_by_default : std::ranges::count(options.faults, fault) > 0;
  return is_chosen && !is_mixer(fault) && why_skipped(fault).empty();
}

std::vector<std::size_t> Search::steps_for(Fault fault) const {
  std::vector<std::size_t> steps;
  for (std::size_t step = 0; step < clean.steps.size(); ++step) {
    if ((!brings_next_delivery(fault) && !ends_step(fault)) ||
        is_fair(with_injection(clean, step, {.fault = fault}), spec.fairness)) {
      steps.push_back(step);
    }
  }
  return steps;
}

Outcome Search::play(Player& player, Job& job, const Trial& trial, const Manner& manner) {
  Outcome outcome = player.play(trial.scenario, manner);
  for (int tries = 1; outcome.kind == Outcome::Kind::kUnreached && trial.at_points &&
                      trial.share.tier() != Tier::kSample && tries < kTriesAtAPoint;
       ++tries) {
    outcome = player.play(trial.scenario, manner);
  }
  if (outcome.kind == Outcome::Kind::kNoReference) {
    throw CommandFails("the clean run for " + trial.account, *outcome.attempt);
  }
  outcome.history = {};
  if (outcome.kind == Outcome::Kind::kFailed) {
    job.failures.emplace_back(trial, outcome);
  }
  return outcome;
}

void Search::add(Job job) {
  if (results.stop == Results::Stop::kNot && (!options.quick || job.tier == Tier::kCore)) {
    job.worker = planner;
    jobs_.add(std::move(job));
  }
}

void Search::plan_later(const std::string& account, Rank rank, Tier tier,
                        std::function<Job::Then(Player&, Job&)> work) {
  results.accounts[account].owed += Share(tier);
  add({account, std::move(rank), tier, [this, work = std::move(work)](Player& player, Job& job) -> Job::Then {
         return [this, account = job.account, tier = job.tier, then = work(player, job)] {
           results.accounts[account].owed -= Share(tier);
           then();
         };
       }});
}

void Search::try_later(Trial trial, const Manner& manner, std::optional<MergedPoint> merged) {
  results.accounts[trial.account].owed += trial.share;
  const auto shared = std::make_shared<const Trial>(std::move(trial));
  add({.account = shared->account,
       .rank = shared->rank,
       .tier = shared->share.tier(),
       .work = [this, shared, manner, merged = std::move(merged)](Player& player, Job& job) -> Job::Then {
         return
             [this, shared, merged, outcome = play(player, job, *shared, manner)] { record(*shared, outcome, merged); };
       },
       .is_at_sink = shared->is_at_sink});
}

void Search::record(const Trial& trial, const Outcome& outcome, std::optional<MergedPoint> merged) {
  results.record(trial, outcome, spec);
  if (outcome.kind == Outcome::Kind::kUnreached) {
    return;
  }
  // Races and mixtures are told apart by their schedules, not by states.
  const std::optional<Fault> fault = fault_named(trial.account);
  results.accounts[trial.account].tally.states +=
      trial.at_points && !(fault && (is_race(*fault) || is_mixer(*fault))) ? 1 : 0;
  if (outcome.kind == Outcome::Kind::kPassed) {
    audits.offer(trial, std::move(merged));
  }
}

ReductionResult& Search::saved_by(const std::string& reduction) {
  return *std::ranges::find(results.outline.reductions, reduction, &ReductionResult::name);
}

Rank extended(Rank rank, std::initializer_list<std::uint64_t> more) {
  rank.insert(rank.end(), more);
  return rank;
}

Rank rank_of(Fault fault) {
  // Scenario files come before every fault, and mixtures after.
  return {is_mixer(fault) ? fault_types().size() + 1 : static_cast<std::uint64_t>(fault) + 1};
}

void plan_deliveries(Search& search, Fault fault) {
  const std::string account = name_of(fault);
  search.plan_later(
      account, extended(rank_of(fault), {0}), Tier::kCore, [&search, fault, account](Player&, Job&) -> Job::Then {
        const auto schedules = std::make_shared<Schedules>(schedules_of(
            fault, search.clean,
            {search.spec.fairness, search.options.seed, search.options.quick ? 0 : search.options.trials}));
        return [&search, fault, account, schedules] {
          Account& own = search.results.accounts[account];
          own.sampled = !schedules->exhaustive;
          if (schedules->trials.empty()) {
            own.skipped = "no fair schedule exists for these records, given their key, order_by and max_late";
          }
          const Tier beyond_core = schedules->exhaustive ? Tier::kPoint : Tier::kSample;
          search.planner.reset();
          for (std::size_t number = 0; number < schedules->trials.size(); ++number) {
            const Tier tier = number < schedules->core ? Tier::kCore : beyond_core;
            Rank rank = extended(rank_of(fault), {rank_of(tier), 0, number});
            if (!search.is_ours(rank)) {
              own.elsewhere = true;
            } else if (!search.options.quick || tier != Tier::kSample) {
              search.try_later({account, std::move(schedules->trials[number]), std::move(rank), Share(tier)});
            }
          }
        };
      });
}

}  // namespace samesink
