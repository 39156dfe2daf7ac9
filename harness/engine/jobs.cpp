#include "harness/engine/jobs.h"

#include <algorithm>
#include <tuple>

namespace samesink {
namespace {

// How far down an account's jobs a worker looks for one of its own.
constexpr int kMostLookedAt = 64;

}  // namespace

void JobQueue::add(Job job) {
  Group& group = groups_[job.account];
  std::tuple place(job.tier, !job.is_at_sink, job.rank);
  group.waiting.emplace(std::move(place), std::move(job));
}

Job* JobQueue::take(std::size_t worker) {
  std::optional<std::tuple<bool, Tier, bool, double>> best;
  Group* from = nullptr;
  decltype(Group::waiting)::iterator chosen;
  for (auto& [name, group] : groups_) {
    int looked_at = 0;
    for (auto entry = group.waiting.begin(); entry != group.waiting.end() && looked_at++ < kMostLookedAt; ++entry) {
      const Job& job = entry->second;
      if (const std::tuple order(job.searches, job.tier, job.worker.value_or(worker) != worker, group.seconds);
          !best || order < *best) {
        best = order;
        from = &group;
        chosen = entry;
      }
    }
  }
  if (from == nullptr) {
    return nullptr;
  }
  Job& job = from->under_way.emplace_back(std::move(chosen->second));
  from->waiting.erase(chosen);
  job.worker = worker;
  latest_ = job.account;
  return &job;
}

Job JobQueue::remove(const Job* job, double seconds) {
  Group& group = groups_.at(job->account);
  const auto place = std::ranges::find_if(group.under_way, [&](const Job& one) { return &one == job; });
  Job removed = std::move(*place);
  group.under_way.erase(place);
  group.seconds += seconds;
  ++group.done;
  // A job that only plans takes next to no time, and is no guide.
  constexpr double kLeastSeconds = 0.001;
  for (Timing* timing : {&group.ran, &all_}) {
    if (removed.searches && (seconds >= kLeastSeconds || removed.tier != Tier::kCore)) {
      *timing = {timing->seconds + seconds, timing->jobs + 1};
    }
  }
  return removed;
}

void JobQueue::give_up_search() {
  for (auto& [name, group] : groups_) {
    std::erase_if(group.waiting, [](const auto& entry) { return entry.second.searches; });
  }
}

bool JobQueue::is_idle() const {
  return std::ranges::all_of(groups_, [&](const auto& group) { return is_idle(group.first); });
}

bool JobQueue::is_idle(const std::string& account) const {
  const auto group = groups_.find(account);
  return group == groups_.end() || (group->second.waiting.empty() && group->second.under_way.empty());
}

bool JobQueue::has_before(const Rank& rank, const std::optional<std::string>& account) const {
  const auto is_before = [&](const Job& job) { return job.searches && job.rank < rank; };
  return std::ranges::any_of(groups_, [&](const auto& entry) {
    const Group& group = entry.second;
    return entry.first == account.value_or(entry.first) &&
           (std::ranges::any_of(group.under_way, is_before) ||
            std::ranges::any_of(group.waiting, [&](const auto& waiting) { return is_before(waiting.second); }));
  });
}

Headway JobQueue::headway() const {
  Headway now{.stage = latest_};
  // An account that has made few trials so far is taken to be like the others.
  const double usual = all_.seconds / static_cast<double>(std::max<std::size_t>(all_.jobs, 1));
  for (const auto& [name, group] : groups_) {
    now.done += group.done;
    now.total += group.done + group.waiting.size() + group.under_way.size();
    const double each = (group.ran.seconds + usual) / static_cast<double>(group.ran.jobs + 1);
    now.seconds_left += each * static_cast<double>(group.waiting.size());
  }
  return now;
}

}  // namespace samesink
