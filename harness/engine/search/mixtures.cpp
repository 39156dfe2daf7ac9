// Drawn trials that hold two or three faults.

#include <algorithm>

#include "harness/engine/search/search.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr std::size_t kDrawsPerTrial = 8;
constexpr std::size_t kMixturesPerDoubleStrike = 4;

/// Two or three faults. Those that change deliveries go first, because points depend on what is delivered; and among
/// those, one that starts from the clean run's records.
std::vector<Fault> draw_faults(const std::vector<Fault>& pool, Draw& draw) {
  std::vector<Fault> faults(2 + draw.below(2));
  std::ranges::generate(faults, [&] { return draw.among(pool); });
  std::ranges::stable_sort(faults, {}, [](Fault fault) {
    return std::pair(strikes_at_point(fault), !strikes_at_point(fault) && !scheduling_of(fault).starts_afresh);
  });
  return faults;
}

/// Injections go into one step or later ones, so that none moves the points of another.
bool add_injection(const Search& search, Player& player, Scenario& scenario, Fault fault, std::size_t& step,
                   Draw& draw) {
  if (!scenario.steps[step].injections.empty() && draw.below(2) == 0 && step + 1 < scenario.steps.size()) {
    ++step;
  }
  if (!is_fair(with_injection(scenario, step, {.fault = fault}), search.spec.fairness)) {
    return false;
  }
  const bool crashes = at_point_of(fault).nature == AtPoint::Nature::kCrash;
  const std::shared_ptr<const Listing> listing = player.list(scenario, step, {.captures = crashes});
  std::vector<Candidate> candidates =
      listing ? candidates_of(fault, listing->events, search.clean_run.vocabulary) : std::vector<Candidate>{};
  // A database's own effects are most of a run's, and would crowd out the rest.
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return listing->events[candidate.event].is_bookkeeping() && &candidate != candidates.data();
  });
  if (!candidates.empty()) {
    scenario.steps[step].injections.push_back(draw.among(candidates).injection);
  }
  return !candidates.empty();
}

std::optional<Scenario> draw_mixture(const Search& search, Player& player, const std::vector<Fault>& pool,
                                     std::size_t size, Draw& draw) {
  Scenario scenario = search.clean;
  std::optional<std::size_t> step;
  std::size_t added = 0;
  for (const Fault fault : draw_faults(pool, draw)) {
    if (!strikes_at_point(fault)) {
      scheduling_of(fault).disturb(scenario, size, draw);
    } else {
      step = step.value_or(draw.below(scenario.steps.size()));
      if (!add_injection(search, player, scenario, fault, *step, draw)) {
        continue;
      }
    }
    ++added;
  }
  // Edits can add up to a fault that was not chosen: two swaps and a delay may leave a record early.
  const auto is_chosen = [&](Fault fault) { return std::ranges::count(pool, fault) > 0; };
  const std::vector<Fault> faults = faults_of(scenario);
  const bool usable =
      added > 1 && !faults.empty() && std::ranges::all_of(faults, is_chosen) && is_fair(scenario, search.spec.fairness);
  return usable ? std::optional(std::move(scenario)) : std::nullopt;
}

/// An error that the run survives, and then a crash or another error in the same attempt.
std::optional<Scenario> draw_double_strike(const Search& search, Player& player, const std::vector<Fault>& pool,
                                           Draw& draw) {
  std::vector<Fault> errors;
  std::vector<Fault> seconds;
  for (const Fault fault : pool) {
    if (strikes_at_point(fault) && at_point_of(fault).inject == inject_failure) {
      errors.push_back(fault);
      seconds.push_back(fault);
    } else if (strikes_at_point(fault) && at_point_of(fault).nature == AtPoint::Nature::kCrash && !ends_step(fault)) {
      seconds.insert(seconds.end(), 2, fault);
    }
  }
  Scenario scenario = search.clean;
  std::size_t step = draw.below(scenario.steps.size());
  if (errors.empty() || !add_injection(search, player, scenario, draw.among(errors), step, draw)) {
    return std::nullopt;
  }
  const History struck =
      player.run(scenario, {.reduced = Manner::Reduced::kByWarmth, .keeps_attempts = true, .stops_after_fault = true})
          .history;
  const std::vector<Event>& events = struck.attempts.back().events;
  std::vector<Effect> rest;
  for (auto event = std::ranges::find_if(events, &Event::is_marked); event != events.end(); ++event) {
    if (event->fate == Event::Fate::kDone && !event->is_marked()) {
      rest.push_back(event->effect);
    }
  }
  const std::vector<Candidate> candidates = candidates_of(draw.among(seconds), rest, search.clean_run.vocabulary);
  if (candidates.empty()) {
    return std::nullopt;
  }
  Injection second = draw.among(candidates).injection;
  second.joins = true;
  return with_injection(std::move(scenario), step, std::move(second));
}

Job::Then try_mixture(Search& search, Player& player, Job& job, const std::vector<Fault>& pool) {
  const std::size_t number = job.rank.back();
  Trial trial{job.account, {}, job.rank, Share(Tier::kSample), true};
  Outcome outcome{.kind = Outcome::Kind::kUnreached};
  for (std::size_t round = 0; round < kDrawsPerTrial && !trial.scenario.data; ++round) {
    Draw draw(search.options.seed, job.account, number * kDrawsPerTrial + round);
    const bool strikes_twice = round == 0 && number % kMixturesPerDoubleStrike == 1;
    if (std::optional<Scenario> scenario = strikes_twice ? draw_double_strike(search, player, pool, draw)
                                                         : draw_mixture(search, player, pool, 1 + number / 8, draw)) {
      trial.scenario = std::move(*scenario);
      outcome = Search::play(player, job, trial);
    }
  }
  return [&search, trial, outcome] { search.record(trial, outcome); };
}

}  // namespace

void plan_mixtures(Search& search, Fault account) {
  std::vector<Fault> pool = all_faults();
  std::erase_if(pool, [&](Fault fault) { return !search.may_mix(fault); });
  for (std::size_t number = 0; number < search.options.trials && !pool.empty() && !search.options.quick; ++number) {
    if (const Rank rank = extended(rank_of(account), {rank_of(Tier::kSample) + 1, number}); search.is_ours(rank)) {
      search.results.accounts[name_of(account)].owed += Share(Tier::kSample);
      search.results.accounts[name_of(account)].sampled = true;
      search.add({name_of(account), rank, Tier::kSample,
                  [&search, pool](Player& player, Job& job) { return try_mixture(search, player, job, pool); }});
    }
  }
}

}  // namespace samesink
