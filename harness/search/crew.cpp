#include "harness/search/crew.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "adapters/os/interrupt.h"

namespace samesink {
namespace {

constexpr std::size_t kNobody = SIZE_MAX;
constexpr std::chrono::milliseconds kHeadwayPeriod{100};

thread_local std::size_t this_worker = kNobody;

}  // namespace

Crew::Crew(Setting& setting, std::function<void(const Headway&)> on_headway)
    : setting_(setting), on_headway_(std::move(on_headway)) {
  players_.push_back(std::make_unique<Player>(setting, 0));
}

void Crew::add(Job job) {
  const std::scoped_lock lock(mutex_);
  Group& group = groups_[job.group];
  std::deque<Job>& queue = group.by_owner[this_worker];
  const auto place = job.urgent ? std::ranges::find(queue, false, &Job::urgent) : queue.end();
  queue.insert(place, std::move(job));
  ++group.waiting;
  changed_.notify_all();
}

std::optional<Crew::Job> Crew::take(std::size_t worker) {
  // Lower is better: one's own or nobody's job before another's, then the group that has had least time, then an
  // urgent job. Under a deadline an even share of the time matters more than whose job it is.
  std::optional<std::tuple<bool, Clock::duration, bool, bool>> best;
  std::deque<Job>* chosen = nullptr;
  for (auto& [name, group] : groups_) {
    for (auto& [owner, queue] : group.by_owner) {
      const bool foreign = owner != worker && owner != kNobody;
      if (queue.empty()) {
        continue;
      }
      if (const std::tuple rank(foreign && !deadline_, group.spent, foreign, !queue.front().urgent);
          !best || rank < *best) {
        best = rank;
        chosen = &queue;
      }
    }
  }
  if (chosen == nullptr) {
    return std::nullopt;
  }
  Job job = std::move(chosen->front());
  chosen->pop_front();
  --groups_[job.group].waiting;
  return job;
}

bool Crew::should_stop() const {
  const std::scoped_lock lock(mutex_);
  return failure_ || (deadline_ && Clock::now() >= *deadline_);
}

void Crew::serve(std::size_t worker) {
  this_worker = worker;
  std::unique_lock lock(mutex_);
  while (true) {
    std::optional<Job> job;
    changed_.wait(lock, [&] { return (job = take(worker)) || busy_ == 0; });
    if (!job) {
      break;
    }
    ++busy_;
    latest_group_ = job->group;
    lock.unlock();
    const Clock::time_point began = Clock::now();
    std::exception_ptr failure;
    try {
      if (should_stop()) {
        job->abandon();
      } else {
        throw_if_interrupted();
        if (!players_[worker]) {
          players_[worker] = std::make_unique<Player>(setting_, worker);
        }
        job->work(*players_[worker]);
      }
    } catch (...) {
      failure = std::current_exception();
      job->abandon();
    }
    lock.lock();
    failure_ = failure_ ? failure_ : failure;
    groups_[job->group].spent += Clock::now() - began;
    ++groups_[job->group].done;
    --busy_;
    changed_.notify_all();
  }
  --serving_;
  changed_.notify_all();
}

Headway Crew::headway(std::size_t workers) const {
  Headway now{.stage = latest_group_, .total = busy_};
  Clock::duration left{};
  for (const auto& [name, group] : groups_) {
    now.done += group.done;
    now.total += group.done + group.waiting;
    const auto share = static_cast<Clock::rep>(std::max<std::size_t>(group.done, 1) * workers);
    left += group.spent * static_cast<Clock::rep>(group.waiting) / share;
  }
  if (now.done > 0) {
    now.left =
        std::chrono::ceil<std::chrono::seconds>(deadline_ ? std::clamp(*deadline_ - Clock::now(), {}, left) : left);
  }
  return now;
}

void Crew::work(std::size_t workers, std::optional<Clock::time_point> deadline) {
  deadline_ = deadline;
  players_.resize(std::max(players_.size(), workers));
  serving_ = workers;
  {
    std::vector<std::jthread> threads;
    threads.reserve(workers);
    for (std::size_t worker = 0; worker < workers; ++worker) {
      threads.emplace_back([this, worker] { serve(worker); });
    }
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kHeadwayPeriod, [&] { return serving_ == 0; })) {
      on_headway_(headway(workers));
    }
  }
  for (const auto& [name, group] : std::exchange(groups_, {})) {
    totals_[name] += group.spent / static_cast<Clock::rep>(workers);
  }
  deadline_.reset();
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

double Crew::seconds_on(const std::string& group) const {
  const auto total = totals_.find(group);
  return total == totals_.end() ? 0 : std::chrono::duration<double>(total->second).count();
}

void Crew::mask(std::string& text) const {
  for (const auto& player : players_) {
    if (player) {
      player->lane().mask(text);
    }
  }
}

}  // namespace samesink
