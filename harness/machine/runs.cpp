#include "harness/machine/runs.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "adapters/os/files.h"

namespace samesink {
namespace {

constexpr int kMostFruitlessTurns = 4;

}  // namespace

bool Runs::is_there(int run) const { return runs_.at(run).alive || (runs_.at(run).launch && !runs_.at(run).output); }

bool Runs::is_held(int run, pid_t thread) const {
  const Run& own = runs_[run];
  return (own.straggler && own.straggler->thread == thread) || std::ranges::count(own.lock_waiters, thread) > 0 ||
         std::ranges::count(own.queue, thread, &Held::thread) > 0;
}

bool Runs::is_at_rest(int run, pid_t except) const {
  // On a busy machine a working thread is mostly found at a stop that we have yet to hear of, which is no rest.
  return std::ranges::all_of(tracer_.threads_of(run), [&](pid_t thread) {
    return thread == except || is_held(run, thread) || Tracee{thread}.is_at_rest();
  });
}

bool Runs::needs_waking(int run) const {
  return std::ranges::all_of(tracer_.threads_of(run),
                             [&](pid_t thread) { return is_held(run, thread) || Tracee{thread}.sleeps_until_woken(); });
}

void Runs::add(int run, Launch launch) {
  runs_[run] = {.launch = std::move(launch)};
  fruitless_turns_ = 0;
}

void Runs::resume(int run) {
  Run& service = runs_[run];
  service.quiet = false;
  service.spent = {};
  service.waiting = {};
  service.last_look.clear();
  fruitless_turns_ = 0;
  if (!is_there(1 - run)) {
    runs_[1 - run] = {};
  }
}

void Runs::start(int run) {
  Run& starting = runs_[run];
  const UniqueFd input = starting.launch->input.empty() ? UniqueFd() : open_file(starting.launch->input, O_RDONLY);
  SpawnOptions options = starting.launch->process;
  options.input = input.get();
  options.output = options.errors = starting.output.emplace().fd();
  tracer_.start(run, std::move(options), starting.launch->tracing);
  starting.alive = true;
}

void Runs::terminate(int run) {
  tracer_.signal(run, SIGTERM);
  runs_[run].kill_at = std::chrono::steady_clock::now() + runs_[run].launch->grace;
}

void Runs::end(int run) {
  tracer_.kill(run);
  runs_[run].alive = runs_[run].quiet = false;
  runs_[run].queue.clear();
  runs_[run].straggler.reset();
  note_progress();
}

void Runs::give_turn(int run) {
  const int to = is_left(run) ? run : 1 - run;
  if (!is_left(to) || (turn_ == to && runs_[to].alive)) {
    return;
  }
  turn_ = to;
  runs_[1 - to].last_look.clear();
  runs_[to].waiting.resume();
  runs_[to].alive ? wake_lock_waiters(to) : start(to);
}

void Runs::hand_over(int from) {
  if (has_rival(from)) {
    give_turn(1 - from);
  }
}

bool Runs::give_way(int run) {
  if (!holds_up_other(run)) {
    return false;
  }
  // It may be waiting for something that the service holds.
  runs_[1 - run].quiet = false;
  if (++fruitless_turns_ > kMostFruitlessTurns) {
    turn_ = kBothMove;
    return false;
  }
  hand_over(run);
  return true;
}

void Runs::wake_lock_waiters(int run) {
  std::ranges::for_each(std::exchange(runs_[run].lock_waiters, {}), [&](pid_t thread) { tracer_.rewind(thread); });
}

}  // namespace samesink
