#include "harness/machine/gate.h"

#include <algorithm>
#include <array>

#include "adapters/base/error.h"
#include "adapters/os/interrupt.h"

namespace samesink {

EffectGate::EffectGate(Surroundings& around, Requests& requests, Stores& stores, Service& service)
    : requests_(requests), stores_(stores), service_(service), tracer_(around) {
  requests.open(alarm_);
}

std::optional<Effect> EffectGate::advance(const Advance& advance) {
  finder_ = PointFinder(advance);
  awaits_looks_ = runs_.race() || (advance.until && (!advance.counts || advance.counts({.op = Op::kRead})));
  // A delivery may have come between.
  changes_ += awaits_looks_ || !advance.until ? 1 : 0;
  reached_.reset();
  stalled_ = false;
  tear_.reset();
  runs_.give_turn(advance.run);
  move_queues();
  while (!reached_ && !(advance.until_stalled && stalled_) && runs_.any_left()) {
    const Clock::time_point began = Clock::now();
    Stop stop = tracer_.next();
    const Clock::time_point now = Clock::now();
    since_tick_ += stop.kind == Stop::Kind::kLaunched ? Clock::duration{} : now - began;
    on_stop(std::move(stop));
    std::ranges::for_each(requests_.take(), [&](const Requests::Ticket& ticket) { on_message(ticket); });
    move_queues();
    if (!reached_ && (since_tick_ >= kTick || now - last_tick_ >= 10 * kTick)) {
      last_tick_ = now;
      tick(std::exchange(since_tick_, {}));
      move_queues();
    }
  }
  return reached_;
}

Held EffectGate::take_standing() {
  std::deque<Held>& queue = runs_[standing_].queue;
  require(reached_ && !queue.empty(), "a run stands at a point");
  Held held = std::move(queue.front());
  queue.pop_front();
  return held;
}

void EffectGate::fail(int code) {
  const Held held = take_standing();
  held.ticket ? requests_.answer(held.ticket, Ruling{code}) : tracer_.skip(held.thread, -code);
}

std::function<void()> EffectGate::tear() {
  if (!tear_ || !reached_->can_be_torn()) {
    return [] {};
  }
  const Call& write = runs_[standing_].queue.front().call;
  tear_->apply(write.effect.size);
  stores_.expect(write);
  return [this, &write] {
    tear_->revert();
    stores_.expect(write);
  };
}

void EffectGate::signal(Signal signal) {
  if (signal == Signal::kKill) {
    end(standing_, Ending::Kind::kKilled);
    return;
  }
  Held held = take_standing();
  terminate(standing_, Ending::Kind::kTerminated);
  if (held.phase != Held::Phase::kEntry) {
    release(held);
  } else if (held.ticket) {
    launch(std::move(held));
  } else {
    // Making the call again lets the signal's handler run before it.
    tracer_.rewind(held.thread);
  }
}

void EffectGate::resume(int run) {
  under_way_.carry_over(run);
  blackout_.reset();
  runs_.resume(run);
}

void EffectGate::stop(int run) {
  service_.stop(run);
  resume(run);
  terminate(run, Ending::Kind::kIdle);
}

void EffectGate::end(int run, Ending::Kind kind) {
  Run& ended = runs_[run];
  runs_.end(run);
  apply_deferred();
  requests_.dismiss(run);
  under_way_.leave([&](const Held& held) { return held.run == run; });
  seen_.warm.add(tracer_.take_warm_starts());
  seen_.endings.at(run) = {kind, ended.ending.exit_code, ended.output->tail()};
  if (ended.launch->is_service && run == 0 && kind == Ending::Kind::kExited && ended.ending.exit_code == 0) {
    seen_.endings[0].trouble = service_.trouble_at_exit();
  }
  pass_turn(run);
}

void EffectGate::pass_turn(int run) {
  seen_.threads_in_company.merge(tracer_.in_company(runs_[run].actors));
  if (std::optional<Effect>& look = runs_[run].stops_after) {
    reached_ = std::exchange(look, std::nullopt);
    standing_ = run;
  } else {
    runs_.hand_over(run);
  }
}

void EffectGate::terminate(int run, Ending::Kind kind) {
  runs_.terminate(run);
  runs_[run].ending.kind = kind;
}

void EffectGate::on_blocked(int run) {
  if (runs_.give_way(run)) {
    record({.run = run, .fate = Event::Fate::kWaits});
  }
}

void EffectGate::on_stop(Stop stop) {
  Run& run = runs_[stop.run];
  switch (stop.kind) {
    case Stop::Kind::kEntry:
      run.waiting.note_call();
      if (Held held{.run = stop.run, .call = std::move(stop.call), .thread = stop.thread, .decoded_at = changes_};
          screen(held)) {
        run.queue.push_back(std::move(held));
      }
      break;
    case Stop::Kind::kReturn:
      on_return([&](const Held& held) { return held.thread == stop.thread; }, stop.result, nullptr);
      break;
    case Stop::Kind::kExit:
      run.ending.exit_code = static_cast<int>(stop.result);
      if (!run.kill_at) {
        end(stop.run, Ending::Kind::kExited);
        break;
      }
      [[fallthrough]];
    case Stop::Kind::kGone:
      std::erase_if(run.queue, [&](const Held& held) { return held.thread == stop.thread; });
      std::erase(run.lock_waiters, stop.thread);
      under_way_.leave([&](const Held& held) { return held.thread == stop.thread; });
      if (run.kill_at && tracer_.threads_of(stop.run).empty()) {
        end(stop.run, run.ending.kind);
      }
      break;
    default:
      break;
  }
}

void EffectGate::on_return(const UnderWay::Test& is_it, long result, Requests::Ticket ticket) {
  if (std::optional<Held> held = under_way_.leave(is_it)) {
    held->phase = Held::Phase::kReturn;
    held->result = result;
    held->ticket = std::move(ticket);
    runs_[held->run].queue.push_front(std::move(*held));
  } else if (ticket) {
    requests_.answer(ticket, Ruling::kDrop);
  }
}

void EffectGate::on_message(const Requests::Ticket& ticket) {
  using Kind = Requests::Message::Kind;
  const auto is_it = [&](const Held& held) { return held.ticket && held.ticket->client == ticket->client; };
  Run& run = runs_[ticket->run];
  if (ticket->kind == Kind::kFinish) {
    on_return(is_it, 0, ticket);
  } else if (!run.alive) {
    requests_.answer(ticket, Ruling::kDrop);
  } else if (ticket->kind == Kind::kPolled) {
    run.waiting.note_idle_request();
    if (run.launch->is_service) {
      service_.note_look(ticket->run, ticket->request);
    }
  } else if (ticket->kind == Kind::kAdmit) {
    run.waiting.note_call();
    run.queue.push_back(
        {.run = ticket->run, .call = {.kind = Call::Kind::kEvent, .effect = ticket->request}, .ticket = ticket});
  } else if (const Held* holder = under_way_.holder(); holder != nullptr && is_it(*holder)) {
    record({ticket->run, holder->call.effect, Event::Fate::kContended});
    run.waiting.note_contention();
    under_way_.open();
    // It may be waiting for the transaction whose commit is late.
    apply_deferred();
    on_blocked(ticket->run);
  }
}

void EffectGate::tick(std::chrono::nanoseconds waited) {
  throw_if_interrupted();
  stores_.check();
  // A call that sleeps, such as a splice from an empty pipe, may be waiting for another to happen.
  if (const Held* holder = under_way_.holder();
      holder != nullptr && !holder->ticket && Tracee{holder->thread}.sleeps()) {
    under_way_.open();
  }
  const std::array moving = {runs_.moves(0), runs_.moves(1)};
  for (int index = 0; index < Runs::kMost; ++index) {
    if (runs_[index].alive) {
      runs_[index].output->trim();
      if (moving.at(index)) {
        tick_moving(index, waited);
      }
    }
  }
}

bool EffectGate::tend_service(int index, std::chrono::nanoseconds waited, bool at_rest) {
  Run& run = runs_[index];
  const bool was_quiet = run.quiet;
  run.quiet = service_.is_quiet(index, {waited, at_rest, finder_.awaits(index), tracer_.threads_of(index)});
  if (std::string trouble = service_.trouble(); !trouble.empty()) {
    end(index, Ending::Kind::kKilled);
    seen_.endings.at(index).trouble = std::move(trouble);
    return true;
  }
  if (run.quiet && deferred_) {
    apply_deferred();
    return run.quiet = false;
  }
  if (run.quiet && !was_quiet) {
    seen_.warm.add(tracer_.take_warm_starts());
    seen_.endings.at(index) = {
        .kind = Ending::Kind::kQuiet, .output = run.output->tail(), .repeats = service_.repeats(index)};
    pass_turn(index);
  }
  return run.quiet;
}

void EffectGate::tick_moving(int index, std::chrono::nanoseconds waited) {
  Run& run = runs_[index];
  const Launch& launch = run.launch.value();
  run.spent += run.quiet ? std::chrono::nanoseconds{} : waited;
  if (run.kill_at ? Clock::now() >= *run.kill_at : run.spent >= launch.timeout) {
    end(index, run.kill_at ? run.ending.kind : Ending::Kind::kTimedOut);
    return;
  }
  runs_.wake_lock_waiters(index);
  if (tick_failures(index, waited) || run.straggler) {
    return;
  }
  const bool may_wait = runs_.holds_up_other(index);
  if (under_way_.holder() != nullptr || (!may_wait && !launch.until_idle && !launch.is_service)) {
    return;
  }
  const bool at_rest = runs_.is_at_rest(index);
  if (launch.is_service && !run.kill_at && tend_service(index, waited, at_rest)) {
    return;
  }
  run.waiting.note_pause(waited, at_rest, at_rest && may_wait && runs_.needs_waking(index));
  if (may_wait && run.waiting.seems_blocked()) {
    on_blocked(index);
  } else if (launch.until_idle && !run.kill_at && run.waiting.idle() >= *launch.until_idle) {
    terminate(index, Ending::Kind::kIdle);
  }
}

}  // namespace samesink
