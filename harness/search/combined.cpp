#include <algorithm>

#include "harness/search/search.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr std::size_t kDrawsPerTrial = 8;

const std::string& account() {
  static const std::string name = name_of(Fault::kCombined);
  return name;
}

/// A state that one kill already breaks is that kill's finding, and a second kill would add nothing.
void kill_again(Search& search, Player& player, const Trial& first, std::size_t step) {
  if (search.try_now(player, first, Reuse::kAllAndSurveys).kind == Outcome::Kind::kPassed) {
    try_every_point(search, player, first, step, Fault::kKill);
  }
}

/// Two or three faults, those that change deliveries first, because points depend on what is delivered.
std::vector<Fault> draw_faults(const std::vector<Fault>& pool, Draw& draw) {
  std::vector<Fault> faults(2 + draw.below(2));
  std::ranges::generate(faults, [&] { return draw.among(pool); });
  std::ranges::stable_sort(faults, {},
                           [](Fault fault) { return std::pair(fault != Fault::kRebatch, strikes_at_point(fault)); });
  return faults;
}

/// Strikes go into one step or later ones, so that none moves the points of another.
bool add_strike(Search& search, Player& player, Scenario& scenario, Fault fault, std::size_t& step, Draw& draw) {
  if (!scenario.steps[step].injections.empty() && draw.below(2) == 0 && step + 1 < scenario.steps.size()) {
    ++step;
  }
  if (!is_fair(with_strike(scenario, step, {.fault = fault}), search.setting.spec.fairness)) {
    return false;
  }
  const std::shared_ptr<const Survey> survey = player.survey(scenario, step, sight_for(fault), search.manner());
  std::vector<Candidate> candidates =
      survey ? candidates_of(fault, *survey, search.census.vocabulary, player.lane()) : std::vector<Candidate>{};
  // Most of a database's effects leave the same state, and would crowd out the rest.
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return survey->sightings[candidate.sighting].effect.is_bookkeeping() && candidate.sighting > 0;
  });
  if (!candidates.empty()) {
    scenario.steps[step].injections.push_back(draw.among(candidates).strike);
  }
  return !candidates.empty();
}

std::optional<Scenario> draw_mixture(Search& search, Player& player, const std::vector<Fault>& pool, std::size_t size,
                                     Draw& draw) {
  Scenario scenario = search.clean;
  std::optional<std::size_t> step;
  std::size_t added = 0;
  for (const Fault fault : draw_faults(pool, draw)) {
    if (!strikes_at_point(fault)) {
      scheduling_of(fault).disturb(scenario, size, draw);
    } else {
      step = step.value_or(draw.below(scenario.steps.size()));
      if (!add_strike(search, player, scenario, fault, *step, draw)) {
        continue;
      }
    }
    ++added;
  }
  // Edits can add up to a fault that was not chosen: two swaps and a delay may leave a record early.
  const auto is_chosen = [&](Fault fault) { return std::ranges::count(pool, fault) > 0; };
  const std::vector<Fault> faults = faults_of(scenario);
  const bool usable = added > 1 && !faults.empty() && std::ranges::all_of(faults, is_chosen) &&
                      is_fair(scenario, search.setting.spec.fairness);
  return usable ? std::optional(std::move(scenario)) : std::nullopt;
}

void try_mixture(Search& search, Player& player, const std::vector<Fault>& pool, const Rank& rank) {
  const std::size_t number = rank.back();
  for (std::size_t round = 0; round < kDrawsPerTrial; ++round) {
    Draw draw(search.options.seed, account(), number * kDrawsPerTrial + round);
    if (std::optional<Scenario> scenario = draw_mixture(search, player, pool, 1 + number / 8, draw)) {
      search.try_if_reached(player, {account(), std::move(*scenario), rank, 1});
      return;
    }
  }
}

}  // namespace

void plan_combined(Search& search, const std::vector<Fault>& chosen) {
  std::vector<Fault> pool = chosen.size() == 1 ? default_faults() : chosen;
  std::erase_if(pool, [&](Fault fault) { return fault == Fault::kCombined || !search.why_skipped(fault).empty(); });
  search.ledger.amend(account(), [&](FaultResult& result) {
    result.coverage = pool.empty() ? "every second kill" : "every second kill, and a seeded sample of mixed faults";
  });
  for (std::size_t step = 0; step < search.clean.steps.size(); ++step) {
    search.plan_later(account(), [&search, step](Player& player) {
      try_every_point(search, player, {account(), search.clean, extended(rank_of(Fault::kCombined), {0, step})}, step,
                      Fault::kKill,
                      [&search, step](Player& next, const Trial& first) { kill_again(search, next, first, step); });
    });
  }
  for (std::size_t number = 0; number < search.options.trials && !pool.empty(); ++number) {
    if (const Rank rank = extended(rank_of(Fault::kCombined), {1, number}); search.is_in_shard(rank)) {
      search.crew.add(
          {.group = account(),
           .work = [&search, pool, rank](Player& player) { try_mixture(search, player, pool, rank); },
           .abandon = [&search] { search.ledger.amend(account(), [](FaultResult& result) { ++result.untried; }); }});
    }
  }
}

}  // namespace samesink
