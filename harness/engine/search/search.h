#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/engine/clean_run.h"
#include "harness/engine/jobs.h"
#include "harness/engine/options.h"
#include "harness/engine/search/audit.h"

namespace samesink {

/// What the planners share. They add jobs, and those enter trials in the results or add more jobs. A job's `work` may
/// use only the constant members.
class Search {
 public:
  Search(const Spec& own_spec, const CheckOptions& own_options, Scenario own_clean, CleanRun own_clean_run,
         MachineLimits own_limits, Results& own_results, JobQueue& jobs);

  const Spec& spec;
  const CheckOptions& options;
  const Scenario clean;
  const CleanRun clean_run;
  const MachineLimits limits;
  Results& results;
  Audits audits;
  /// The worker whose job is being entered, which has the states that new jobs need.
  std::optional<std::size_t> planner;

  /// Plans every account from the beginning.
  void plan();

  /// Whether what `part` names falls to this shard. What follows from a trial stays in its shard.
  [[nodiscard]] bool is_ours(const Rank& part) const;
  /// Why a fault cannot apply to this pipeline; empty if it can.
  [[nodiscard]] std::string why_skipped(Fault fault) const;
  /// Whether trials of several faults may hold it.
  [[nodiscard]] bool may_mix(Fault fault) const;
  /// The steps of the clean run in which `fault` can strike.
  [[nodiscard]] std::vector<std::size_t> steps_for(Fault fault) const;

  /// For a job's `work`. A point that does not come is tried again, unless it is a sample's. Throws CommandFails if
  /// the clean run that the trial is judged against does.
  [[nodiscard]] static Outcome play(Player& player, Job& job, const Trial& trial, const Manner& manner = {});

  /// Adds a job, unless the search has stopped or `--quick` leaves its tier out.
  void add(Job job);
  /// A job that plans trials, and is owed until its `Then` has been called.
  void plan_later(const std::string& account, Rank rank, Tier tier, std::function<Job::Then(Player&, Job&)> work);
  /// Owes a trial, and adds the job that makes and counts it.
  void try_later(Trial trial, const Manner& manner = {}, std::optional<MergedPoint> merged = std::nullopt);
  /// Counts a trial that was owed. `merged` is one of the points that it stood for.
  void record(const Trial& trial, const Outcome& outcome, std::optional<MergedPoint> merged = std::nullopt);
  [[nodiscard]] ReductionResult& saved_by(const std::string& reduction);

 private:
  void plan_fault(Fault fault);

  JobQueue& jobs_;
};

[[nodiscard]] Rank extended(Rank rank, std::initializer_list<std::uint64_t> more);

/// Every rank in an account begins with the account's, and goes on with this. Jobs that list points have 0 there.
[[nodiscard]] inline std::uint64_t rank_of(Tier tier) { return static_cast<std::uint64_t>(tier) + 1; }
[[nodiscard]] Rank rank_of(Fault fault);
inline constexpr std::uint64_t kRankOfEarlierFinding = UINT32_MAX;

// The planners.

void plan_deliveries(Search& search, Fault fault);
/// Tries `fault` at every point of the attempt that follows `base`'s injections in `step`.
void plan_points(Search& search, const Trial& base, std::size_t step, Fault fault);
/// The same for a race or an arrival, in a step of the clean run.
void plan_interleavings(Search& search, Fault fault);
/// The same for a fault that holds one thread up, at a bounded sample of its points.
void plan_overtakings(Search& search, Fault fault);
/// A second crash in the retry after a first, in each step of the clean run.
void plan_second_crashes(Search& search, Fault account, Fault fault);
void plan_mixtures(Search& search, Fault account);
void plan_scenario(Search& search, std::size_t number);
void plan_earlier_findings(Search& search);

}  // namespace samesink
