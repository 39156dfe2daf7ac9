#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "harness/search/options.h"
#include "harness/trial/player.h"

namespace samesink {

/// The workers of one check, each a thread with a `Player`, and the jobs that wait for them.
///
/// A job that a worker adds stays with that worker, which has its states at hand, unless another has nothing else to
/// do. Among the groups with jobs, the one that has had least time goes next, so that a budget is spread evenly.
class Crew {
 public:
  using Clock = std::chrono::steady_clock;

  struct Job {
    std::string group;
    std::function<void(Player&)> work;
    /// Called in its place if time runs out.
    std::function<void()> abandon = [] {};
    bool urgent = false;  ///< Goes before the others of its group.
  };

  Crew(Setting& setting, std::function<void(const Headway&)> on_headway);

  /// The first worker's, for use between rounds.
  [[nodiscard]] Player& first() { return *players_.front(); }

  /// Also from within a job.
  void add(Job job);

  /// Returns when no job is left. The first exception that a job throws ends the round, and is thrown again here.
  void work(std::size_t workers, std::optional<Clock::time_point> deadline = std::nullopt);

  /// For a long job to ask as it goes.
  [[nodiscard]] bool should_stop() const;

  /// Hides every worker's passwords, between rounds.
  void mask(std::string& text) const;

  /// A group's share of the rounds' time.
  [[nodiscard]] double seconds_on(const std::string& group) const;

 private:
  struct Group {
    std::map<std::size_t, std::deque<Job>> by_owner;
    Clock::duration spent{};
    std::size_t done = 0;
    std::size_t waiting = 0;
  };

  [[nodiscard]] std::optional<Job> take(std::size_t worker);
  void serve(std::size_t worker);
  [[nodiscard]] Headway headway(std::size_t workers) const;

  Setting& setting_;
  std::function<void(const Headway&)> on_headway_;
  std::vector<std::unique_ptr<Player>> players_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Group> groups_;
  std::map<std::string, Clock::duration> totals_;
  std::string latest_group_;
  std::size_t busy_ = 0;
  std::size_t serving_ = 0;
  std::optional<Clock::time_point> deadline_;
  std::exception_ptr failure_;
};

}  // namespace samesink
