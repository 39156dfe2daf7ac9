#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "harness/cli/progress.h"
#include "harness/engine/check.h"
#include "harness/machine/linux_machine.h"
#include "harness/machine/workspace/project_lock.h"

namespace samesink {

/// The threads that run a check's jobs, each on a machine of its own, and the budget that they keep to.
class Workers {
 public:
  Workers(Servers& servers, std::size_t count, std::optional<std::chrono::milliseconds> budget)
      : servers_(servers), budget_(budget), machines_(count) {}

  /// Returns when the check is over. If a job throws, the check is stopped, and that is thrown again.
  void run(Check& check, ProgressLine& progress);

  // For the check's hooks, from any job.

  [[nodiscard]] bool is_out_of_time() const { return out_of_time_; }
  /// Hides the sinks' passwords.
  void mask(std::string& text) const;

 private:
  using Clock = std::chrono::steady_clock;

  void serve(Check& check, std::size_t worker);
  [[nodiscard]] Machine& make_machine(std::size_t worker);
  void fail(Check& check, const std::exception_ptr& failure);
  void keep_time(Check& check);

  Servers& servers_;
  const std::optional<std::chrono::milliseconds> budget_;
  std::atomic<bool> out_of_time_{false};

  mutable std::mutex mutex_;  ///< Over the check, and all below.
  std::condition_variable changed_;
  std::vector<std::unique_ptr<LinuxMachine>> machines_;
  /// Held until the pipeline is known to use nothing that two checks would share.
  std::optional<ProjectLock> project_lock_;
  std::optional<Clock::time_point> search_began_;
  std::size_t at_work_ = 1;  ///< How many the check lets work at once.
  std::exception_ptr failure_;
};

}  // namespace samesink
