#include "harness/cli/workers.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "adapters/os/interrupt.h"
#include "adapters/os/log.h"
#include "reports/wording.h"

namespace samesink {
namespace {

constexpr std::chrono::milliseconds kProgressPeriod{100};
constexpr std::chrono::seconds kLeastShrinkingTime{20};

}  // namespace

void Workers::run(Check& check, ProgressLine& progress) {
  project_lock_.emplace(servers_.spec.project);
  {
    std::vector<std::jthread> threads;
    threads.reserve(machines_.size());
    std::unique_lock lock(mutex_);
    for (std::size_t worker = 0; worker < machines_.size(); ++worker) {
      threads.emplace_back([this, &check, worker] { serve(check, worker); });
    }
    while (!check.is_over()) {
      Headway headway = check.headway();
      if (budget_ && search_began_) {
        const std::chrono::duration<double> left = *search_began_ + *budget_ - Clock::now();
        headway.seconds_left = std::min(headway.seconds_left, std::max(left.count(), 0.0));
      }
      progress.show(headway);
      changed_.wait_for(lock, kProgressPeriod, [&] { return check.is_over(); });
      keep_time(check);
    }
    changed_.notify_all();
  }
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void Workers::keep_time(Check& check) {
  if (!search_began_ && check.clean_run() != nullptr) {
    search_began_ = Clock::now();
    if (const std::string& why = check.clean_run()->why_serial; why.empty()) {
      project_lock_.reset();
      at_work_ = machines_.size();
    } else {
      log::info("one trial at a time: {}", why);
    }
  }
  if (budget_ && search_began_ && !check.is_over()) {
    const Clock::duration over = Clock::now() - *search_began_ - *budget_;
    out_of_time_ = over >= std::max<Clock::duration>(*budget_ / 2, kLeastShrinkingTime);
    if (over >= Clock::duration{} && check.results().stop == Results::Stop::kNot) {
      check.stop(Results::Stop::kBudget);
      changed_.notify_all();
    }
  }
}

Machine& Workers::make_machine(std::size_t worker) {
  auto machine = std::make_unique<LinuxMachine>(servers_, worker);
  const std::scoped_lock lock(mutex_);
  return *(machines_[worker] = std::move(machine));
}

void Workers::fail(Check& check, const std::exception_ptr& failure) {
  // A signal to the whole group can take a server or a tool down before we see it ourselves.
  const bool interrupted = interrupting_signal() != 0;
  failure_ = failure_ || interrupted ? failure_ : failure;
  check.stop(interrupted ? Results::Stop::kInterrupt : Results::Stop::kError);
}

void Workers::serve(Check& check, std::size_t worker) {
  std::optional<Player> player;
  std::unique_lock lock(mutex_);
  while (true) {
    Job* job = nullptr;
    changed_.wait(lock, [&] { return check.is_over() || (job = check.take(worker)) != nullptr; });
    if (job == nullptr) {
      break;
    }
    lock.unlock();
    const Clock::time_point began = Clock::now();
    Job::Then then;
    std::exception_ptr failure;
    try {
      throw_if_interrupted();
      if (!player) {
        player.emplace(make_machine(worker), servers_.spec);
      }
      then = Check::run(*job, *player);
      log::info("{} {}: {}", job->account, fmt::join(job->rank, "."),
                job->failures.empty() ? "done" : summarise(job->failures.front().second.differences.front()));
    } catch (...) {
      failure = std::current_exception();
    }
    const std::chrono::duration<double> took = Clock::now() - began;
    lock.lock();
    if (failure) {
      fail(check, failure);
    }
    try {
      check.finish(job, then, player ? player->take_notes() : Notes{}, took.count() / static_cast<double>(at_work_));
    } catch (...) {
      fail(check, std::current_exception());
    }
    keep_time(check);
    changed_.notify_all();
  }
  // A server ends with the thread that started it.
  const std::unique_ptr<LinuxMachine> machine = std::move(machines_[worker]);
  lock.unlock();
  player.reset();
}

void Workers::mask(std::string& text) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& machine : machines_) {
    if (machine) {
      machine->sinks().mask(text);
    }
  }
}

}  // namespace samesink
