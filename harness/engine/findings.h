#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "harness/engine/confirm.h"
#include "harness/engine/jobs.h"
#include "harness/engine/options.h"

namespace samesink {

/// What a check needs from whoever runs it. All may be left as they are.
struct Hooks {
  /// A finding's story, diagnosis and attempts. Called from any job.
  std::function<Finding(const Evidence&)> tell = [](const Evidence& evidence) {
    return Finding{.differences = evidence.differences};
  };
  /// Saves a finding as soon as it is confirmed, and sets its `scenario`. It may replace one with the same id.
  std::function<void(Finding&, bool is_news)> keep = [](Finding&, bool) {};
  /// Whether shrinking should settle for what it has. Called from any job.
  std::function<bool()> out_of_time = [] { return false; };
};

/// Makes findings of failures while the search goes on: shrinks each, and confirms it by running its scenario file.
class Findings {
 public:
  /// Told that the reductions which pass the test have made a trial fail that does not really.
  using Blame = std::function<void(const std::function<bool(const Reduction&)>&, const std::string& why)>;

  Findings(const Spec& spec, const CheckOptions& options, const Hooks& hooks, Results& results, JobQueue& jobs,
           Blame blame)
      : spec_(spec), options_(options), hooks_(hooks), results_(results), jobs_(jobs), blame_(std::move(blame)) {}

  /// Adds a job for each failure that is ready for one.
  void examine();

  [[nodiscard]] bool any() const;

 private:
  /// One failure on its way to a finding.
  struct Inquiry {
    FailureKind kind;
    Failure failure;  ///< As it stood when this began.
    bool verbatim = false;
    Scenario smallest;
    bool is_minimal = false;
  };

  [[nodiscard]] bool is_ready(const FailureKind& kind, const Failure& failure) const;
  void begin(const FailureKind& kind, Failure& failure);
  /// Hands a mixture to a finding whose faults are enough for it.
  [[nodiscard]] bool absorb(const FailureKind& kind, const std::vector<Fault>& faults);
  void add_job(const char* stage, const FailureKind& kind, std::function<Job::Then(Player&)> work);
  [[nodiscard]] Job::Then confirm_smallest(Player& player, const Inquiry& inquiry);
  [[nodiscard]] Job::Then explain_absence(Player& player, const Inquiry& inquiry);
  [[nodiscard]] Finding tell(const Inquiry& inquiry, const Confirmation& confirmation) const;
  void keep(const FailureKind& kind, const FailureKind& confirmed_as, Finding finding);
  void leave_undecided(const FailureKind& kind, Note note);
  [[nodiscard]] std::string text_of(const Scenario& scenario, const std::string& about) const;

  const Spec& spec_;
  const CheckOptions& options_;
  const Hooks& hooks_;
  Results& results_;
  JobQueue& jobs_;
  Blame blame_;
  std::multiset<FailureKind> under_way_;
  std::map<std::string, FailureKind> ids_;
};

}  // namespace samesink
