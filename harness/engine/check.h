#pragma once

#include <memory>
#include <optional>

#include "harness/engine/conditions.h"
#include "harness/engine/findings.h"
#include "harness/engine/search/search.h"

namespace samesink {

/// One whole check, as jobs for its caller to run: take one, call `run` with the worker's own player, and `finish` it.
/// Only `run` may be called beside another method. Jobs may end in any order, and the check may stop after any.
class Check {
 public:
  Check(const Spec& spec, std::shared_ptr<const Dataset> data, CheckOptions options, Hooks hooks = {});
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;

  /// Null if there is none for this worker now. Worker 0 has the first.
  [[nodiscard]] Job* take(std::size_t worker);
  [[nodiscard]] static Job::Then run(Job& job, Player& player);
  /// `then` is empty if the job threw; `stop` must have been called for that.
  void finish(Job* job, const Job::Then& then, Notes notes, double seconds);

  /// For the budget it ends the search, and failures that were seen still become findings. Else it ends everything.
  void stop(Results::Stop why);
  [[nodiscard]] bool is_over() const;

  /// Set once the clean runs are made.
  [[nodiscard]] const CleanRun* clean_run() const { return search_ ? &search_->clean_run : nullptr; }
  [[nodiscard]] const std::set<Refusal>& refusals() const { return refusals_; }
  [[nodiscard]] Headway headway() const { return jobs_.headway(); }
  [[nodiscard]] const Results& results() const { return results_; }

 private:
  void apply(const Conditions& conditions);
  void begin_search(const Scenario& clean, CleanRun clean_run, const MachineLimits& limits);
  void enter(Notes notes);
  /// Turns reductions off, and owes again whatever they may have skipped.
  void turn_off(const std::function<bool(const Reduction&)>& is_blamed, const std::string& why);
  /// The reasons are by the reductions' names.
  void turn_off(const std::map<std::string, std::string>& reasons);
  /// Narrows a reduction whose condition the attempt has broken, or else turns it off.
  void answer_breach(const std::string& name, const Attempt& attempt);
  /// Owes again whatever the reductions in use may have skipped.
  void use(Reductions reductions);
  void plan_audits(const std::string& account);
  [[nodiscard]] Job::Then audit(Player& player, Job& job, const Audits::Sample& sample);
  [[nodiscard]] bool has_ended() const;

  const Spec& spec_;
  const CheckOptions options_;
  const Hooks hooks_;
  std::shared_ptr<const Reductions> reductions_;
  Results results_;
  JobQueue jobs_;
  Findings findings_;
  std::optional<Search> search_;
  std::set<Refusal> refusals_;
  std::size_t narrowings_ = 0;
  std::size_t under_way_ = 0;
};

}  // namespace samesink
