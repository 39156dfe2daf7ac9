#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "harness/search/candidates.h"
#include "harness/search/census.h"
#include "harness/search/crew.h"
#include "harness/search/ledger.h"
#include "harness/search/options.h"
#include "scenarios/scenario_file.h"

namespace samesink {

/// What the planners of the faults share: they add jobs to the crew, and those jobs enter trials in the ledger.
class Search {
 public:
  Search(Setting& own_setting, const CheckOptions& own_options, const Census& own_census, Crew& own_crew);

  Setting& setting;
  const CheckOptions& options;
  const Census& census;
  Crew& crew;
  Ledger ledger;
  const Scenario clean;
  /// These two change only between rounds.
  bool prune;
  bool paced = false;
  /// An audit found that points which were merged can be told apart.
  std::atomic<bool> merging_disproved{false};

  [[nodiscard]] Manner manner(Reuse reuse = Reuse::kAll) const;
  [[nodiscard]] bool is_in_shard(const Rank& rank) const;

  /// Throws a UserError if the clean run that it is judged against fails.
  [[nodiscard]] Outcome play(Player& player, const Trial& trial, Reuse reuse = Reuse::kAll) const;
  /// For a trial beyond the exhaustive ones, which is not missed if its point never comes.
  Outcome try_if_reached(Player& player, const Trial& trial, Reuse reuse = Reuse::kAll);
  /// Plays a trial and enters it in the ledger.
  Outcome try_now(Player& player, const Trial& trial, Reuse reuse = Reuse::kAll);
  /// Leaves that to whichever worker is free, if the trial is in this shard.
  void try_later(Trial trial, Reuse reuse = Reuse::kAll, bool urgent = false);
  /// A job that plans trials. Every shard does it, and if time runs out it counts as one untried.
  void plan_later(const std::string& account, std::function<void(Player&)> work, bool urgent = true);

  /// Why a fault cannot apply to this pipeline; empty if it can.
  [[nodiscard]] std::string why_skipped(Fault fault) const;
  /// Adds the jobs of a fault that can apply.
  void plan(Fault fault, const std::vector<Fault>& chosen);
};

[[nodiscard]] Scenario with_strike(Scenario scenario, std::size_t step, Injection strike);
[[nodiscard]] Rank extended(Rank rank, std::initializer_list<std::uint64_t> more);
[[nodiscard]] Rank rank_of(Fault fault);

/// The steps of the clean run in which `fault` can strike.
[[nodiscard]] std::vector<std::size_t> steps_for(Fault fault, const Search& search);

// The planners.

/// Tries `fault` at every point of the attempt that follows `base`'s strikes in `step`, once for each distinct state.
/// If there is a `then`, each of those trials is handed to it instead of being played.
void try_every_point(Search& search, Player& player, const Trial& base, std::size_t step, Fault fault,
                     const std::function<void(Player&, const Trial&)>& then = nullptr);
void plan_races(Search& search, Fault fault);
void plan_combined(Search& search, const std::vector<Fault>& chosen);
void plan_scenario(Search& search, const std::string& name, std::size_t number, const ScenarioFile& file);
/// Tries first what the previous check found with these faults, if its records are still in the source.
void plan_earlier_findings(Search& search, const std::vector<Fault>& chosen);

}  // namespace samesink
