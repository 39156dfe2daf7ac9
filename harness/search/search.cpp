#include "harness/search/search.h"

#include <algorithm>
#include <span>

#include "adapters/os/log.h"
#include "harness/machine/environment.h"
#include "harness/trial/failure.h"
#include "scenarios/faults/fault_type.h"
#include "scenarios/schedules.h"

namespace samesink {
namespace {

void plan_schedules(Search& search, Fault fault) {
  Schedules schedules =
      schedules_of(fault, search.clean, {search.setting.spec.fairness, search.options.seed, search.options.trials});
  search.ledger.amend(name_of(fault), [&](FaultResult& result) {
    result.exhaustive = schedules.exhaustive;
    if (schedules.trials.empty()) {
      result.verdict = Verdict::kSkipped;
      result.reason.text = "no fair schedule exists for these records, given their key, order_by and max_late";
    }
  });
  for (std::size_t number = 0; number < schedules.trials.size(); ++number) {
    search.try_later({name_of(fault), std::move(schedules.trials[number]), extended(rank_of(fault), {0, number})});
  }
}

void plan_points(Search& search, Fault fault) {
  for (const std::size_t step : steps_for(fault, search)) {
    search.plan_later(name_of(fault), [&search, fault, step](Player& player) {
      Trial base{name_of(fault), search.clean, extended(rank_of(fault), {1, step})};
      base.scenario.steps[step].clock = fault == Fault::kClock;
      try_every_point(search, player, base, step, fault == Fault::kClock ? Fault::kKill : fault);
    });
  }
}

}  // namespace

Search::Search(Setting& own_setting, const CheckOptions& own_options, const Census& own_census, Crew& own_crew)
    : setting(own_setting),
      options(own_options),
      census(own_census),
      crew(own_crew),
      ledger(setting.spec),
      clean(clean_scenario(setting.data)),
      prune(options.prune) {}

Manner Search::manner(Reuse reuse) const {
  return {.reuse = prune ? reuse : Reuse::kNothing, .options = {.paced = paced, .impatient = true}};
}

bool Search::is_in_shard(const Rank& rank) const {
  // What follows from a trial stays in that trial's shard.
  constexpr std::size_t kDecidingParts = 4;
  Hasher hasher;
  std::ranges::for_each(std::span(rank).first(std::min(rank.size(), kDecidingParts)),
                        [&](std::uint64_t part) { hasher.add(part); });
  return hasher.digest().low % options.shards + 1 == options.shard;
}

Outcome Search::play(Player& player, const Trial& trial, Reuse reuse) const {
  Outcome outcome = player.play(trial.scenario, manner(reuse));
  if (outcome.kind == Outcome::Kind::kNoReference) {
    throw failure_of("the clean run for " + trial.account, setting.spec.pipeline.run, *outcome.performance,
                     setting.spec);
  }
  if (log::enabled(log::Level::kInfo)) {
    const std::array<const char*, 3> words = {"passes", "fails", "never reaches its point"};
    log::info("{} trial {}{}", trial.account, words.at(static_cast<std::size_t>(outcome.kind)),
              outcome.labels.empty() ? "" : " at " + outcome.labels.back());
  }
  return outcome;
}

Outcome Search::try_if_reached(Player& player, const Trial& trial, Reuse reuse) {
  Outcome outcome = play(player, trial, reuse);
  if (outcome.kind != Outcome::Kind::kUnreached) {
    ledger.record(trial, outcome);
  }
  return outcome;
}

Outcome Search::try_now(Player& player, const Trial& trial, Reuse reuse) {
  Outcome outcome = play(player, trial, reuse);
  ledger.record(trial, outcome);
  return outcome;
}

void Search::try_later(Trial trial, Reuse reuse, bool urgent) {
  if (!is_in_shard(trial.rank)) {
    return;
  }
  const auto shared = std::make_shared<const Trial>(std::move(trial));
  crew.add(
      {.group = shared->account,
       .work = [this, shared, reuse](Player& player) { try_now(player, *shared, reuse); },
       .abandon = [this, shared] { ledger.leave_untried(shared->account, std::max<std::size_t>(shared->points, 1)); },
       .urgent = urgent});
}

void Search::plan_later(const std::string& account, std::function<void(Player&)> work, bool urgent) {
  crew.add({account, std::move(work), [this, account] { ledger.leave_untried(account, 1); }, urgent});
}

std::string Search::why_skipped(Fault fault) const {
  const Spec& spec = setting.spec;
  const Dataset& data = *setting.data;
  const FaultType& type = type_of(fault);
  if (type.needs_records && data.size() == 0) {
    return "there is no [source]";
  }
  const PipelineShape shape{.data = data,
                            .input_accumulates = std::ranges::any_of(spec.sources, accumulates, &SourceSpec::mode),
                            .has_server = spec.any_sink(&SinkType::Traits::server),
                            .has_http = spec.any_sink(&SinkType::Traits::http),
                            .has_expiring_keys = spec.any_sink(&SinkType::Traits::evicts),
                            .why_clock_cannot_shift = [this] { return why_clock_cannot_shift(census.programs); }};
  std::string why = type.why_skipped == nullptr ? "" : type.why_skipped(shape);
  if (why.empty() && brings_next_delivery(fault) && steps_for(fault, *this).empty()) {
    return data.batches() == 1 ? "needs two batches; set source.batches"
                               : "neighbouring batches share records that must keep their order";
  }
  return why;
}

void Search::plan(Fault fault, const std::vector<Fault>& chosen) {
  if (fault == Fault::kCombined) {
    plan_combined(*this, chosen);
  } else if (is_race(fault)) {
    plan_races(*this, fault);
  } else if (strikes_at_point(fault)) {
    plan_points(*this, fault);
  } else {
    plan_schedules(*this, fault);
  }
  if (fault == Fault::kClock) {
    plan_points(*this, fault);
  }
}

Scenario with_strike(Scenario scenario, std::size_t step, Injection strike) {
  scenario.steps.at(step).injections.push_back(std::move(strike));
  return scenario;
}

Rank extended(Rank rank, std::initializer_list<std::uint64_t> more) {
  rank.insert(rank.end(), more);
  return rank;
}

Rank rank_of(Fault fault) {
  // Scenario files come before every fault, and mixtures after.
  return {fault == Fault::kCombined ? fault_types().size() + 1 : static_cast<std::uint64_t>(fault) + 1};
}

std::vector<std::size_t> steps_for(Fault fault, const Search& search) {
  std::vector<std::size_t> steps;
  for (std::size_t step = 0; step < search.clean.steps.size(); ++step) {
    if (!brings_next_delivery(fault) ||
        is_fair(with_strike(search.clean, step, {.fault = fault}), search.setting.spec.fairness)) {
      steps.push_back(step);
    }
  }
  return steps;
}

}  // namespace samesink
