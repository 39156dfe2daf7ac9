#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "harness/engine/results.h"

namespace samesink {

/// Work for one worker. It is in two parts, so that the engine needs no lock of its own.
struct Job {
  /// Enters what was learnt in the check. These are called one at a time.
  using Then = std::function<void()>;

  std::string account;
  Rank rank;
  Tier tier = Tier::kCore;
  /// Runs beside other jobs, and so changes nothing but its player and the job itself.
  std::function<Then(Player&, Job&)> work;

  bool is_at_sink = false;            ///< Its fault strikes an effect on one, which is where most flaws show.
  bool searches = true;               ///< It is given up when the search stops or starts again.
  std::optional<std::size_t> worker;  ///< The one that planned it and has its states at hand; then the one that has it.
  std::shared_ptr<const Reductions> reductions;
  /// Trials that have failed, which are kept even if `work` never returns or its `Then` is not called.
  std::vector<std::pair<Trial, Outcome>> failures;
};

/// How far a check has come.
struct Headway {
  std::string stage;  ///< "clean run", "kill", "shrinking".
  std::size_t done = 0;
  std::size_t total = 0;
  double seconds_left = 0;  ///< By the time that jobs have taken so far.
};

/// The jobs that wait or are under way.
///
/// Cores go first. Within a tier a job stays with the worker that planned it, unless another has nothing else to do,
/// and the account that has had least time goes next, so that a budget is spread evenly. Its jobs at a sink come first.
class JobQueue {
 public:
  void add(Job job);
  /// Null if none waits. It stays where it is until `remove`.
  [[nodiscard]] Job* take(std::size_t worker);
  [[nodiscard]] Job remove(const Job* job, double seconds);
  /// Drops the jobs of the search that wait.
  void give_up_search();

  [[nodiscard]] bool is_idle() const;
  [[nodiscard]] bool is_idle(const std::string& account) const;
  /// Whether a job of the search with a lower rank waits or is under way: in one account, or in any.
  [[nodiscard]] bool has_before(const Rank& rank, const std::optional<std::string>& account) const;
  [[nodiscard]] Headway headway() const;

 private:
  struct Timing {
    double seconds = 0;
    std::size_t jobs = 0;
  };
  struct Group {
    std::multimap<std::tuple<Tier, bool, Rank>, Job> waiting;
    std::list<Job> under_way;
    double seconds = 0;
    std::size_t done = 0;
    Timing ran;
  };

  std::map<std::string, Group> groups_;
  Timing all_;
  std::string latest_;
};

}  // namespace samesink
