#include "harness/trial/stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "adapters/base/error.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/log.h"
#include "harness/machine/runs.h"
#include "harness/trial/turnstile.h"

namespace samesink {
namespace {

using Clock = std::chrono::steady_clock;
using Message = Requests::Message;

constexpr std::chrono::milliseconds kTick{5};
constexpr std::size_t kMostEvents = 1'000'000;

Sight sight_needed(const std::vector<Launch>& launches, const std::vector<Policy*>& policies) {
  const bool may_idle =
      std::ranges::any_of(launches, [](const Launch& launch) { return launch.until_idle.has_value(); });
  Sight sight = may_idle ? Sight::kEffects : Sight::kGuard;
  std::ranges::for_each(policies, [&](const Policy* policy) { sight = std::max(sight, policy->sight()); });
  return sight;
}

class Stage {
 public:
  Stage(const Venue& venue, const std::vector<Launch>& launches, const std::vector<Policy*>& policies)
      : venue_(venue),
        policies_(policies),
        sight_(sight_needed(launches, policies)),
        awaits_looks_(std::ranges::any_of(policies, &Policy::awaits_looks)),
        tracer_(venue.paths, venue.network),
        runs_(tracer_, launches, sight_),
        turnstile_(policies) {
    venue.desk.open(alarm_);
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { venue_.desk.close(); }

  Performance perform() {
    runs_.start(0);
    while (runs_.any_alive()) {
      const Clock::time_point began = Clock::now();
      Stop stop = tracer_.next();
      const Clock::time_point now = Clock::now();
      since_tick_ += now - began;
      on_stop(std::move(stop));
      std::ranges::for_each(venue_.desk.take(), [&](const Requests::Ticket& ticket) { on_message(ticket); });
      advance();
      if (since_tick_ >= kTick || now - last_tick_ >= 10 * kTick) {
        last_tick_ = now;
        tick(std::exchange(since_tick_, {}));
        advance();
      }
    }
    result_.programs = tracer_.programs();
    return std::move(result_);
  }

 private:
  void end(int run, Ending::Kind kind) {
    runs_.end(run);
    venue_.desk.dismiss(run);
    turnstile_.leave([&](const Held& held) { return held.run == run; });
    result_.endings.at(run).kind = kind;
    result_.endings.at(run).output = runs_[run].output->tail();
    runs_.hand_over(run);
  }

  void terminate(int run, Ending::Kind kind) {
    runs_.terminate(run);
    result_.endings.at(run).kind = kind;
  }

  void on_blocked(int run) {
    if (runs_.give_way(run)) {
      record({.run = run, .fate = Event::Fate::kPrevented, .mark = kWaits});
    }
  }

  // What arrives.

  void on_stop(Stop stop) {
    Run& run = runs_[stop.run];
    switch (stop.kind) {
      case Stop::Kind::kEntry:
        run.waiting.note_call();
        on_entry({.run = stop.run, .call = std::move(stop.call), .thread = stop.thread, .decoded_at = done_});
        break;
      case Stop::Kind::kReturn:
        on_return([&](const Held& held) { return held.thread == stop.thread; }, stop.result, nullptr);
        break;
      case Stop::Kind::kExit:
        result_.endings.at(stop.run).exit_code = static_cast<int>(stop.result);
        if (!run.kill_at) {
          end(stop.run, Ending::Kind::kExited);
          break;
        }
        [[fallthrough]];
      case Stop::Kind::kGone:
        std::erase_if(run.queue, [&](const Held& held) { return held.thread == stop.thread; });
        std::erase(run.lock_waiters, stop.thread);
        turnstile_.leave([&](const Held& held) { return held.thread == stop.thread; });
        if (run.kill_at && tracer_.threads_of(stop.run).empty()) {
          end(stop.run, result_.endings.at(stop.run).kind);
        }
        break;
      case Stop::Kind::kNothing:
        break;
    }
  }

  /// Lets a call go unless it must wait for its turn. Returns whether it must.
  bool screen(Held& held) {
    const Call& call = held.call;
    if (call.dirties) {
      venue_.workspace.note(call);
    }
    if (!call.copied_from.empty()) {
      result_.copied.insert(call.copied_from);
    }
    result_.takes_port = result_.takes_port || call.takes_port;
    if (call.sink_port != 0) {
      venue_.desk.expect(call.sink_port, held.run);
    }
    if (call.kind == Call::Kind::kRefused) {
      if (!call.refused.empty()) {
        result_.refusals.insert({call.refused_connection, call.refused});
      }
      tracer_.skip(held.thread, -call.error);
      return false;
    }
    if (call.kind == Call::Kind::kSleep) {
      const bool waits = runs_.holds_up_other(held.run) &&
                         runs_[held.run].waiting.note_sleep([&] { return runs_.is_at_rest(held.run, held.thread); });
      waits ? on_blocked(held.run) : tracer_.proceed(held.thread);
      return waits;
    }
    const bool seen =
        call.kind != Call::Kind::kUnseen && sight_ >= (call.effect.is_look() ? Sight::kLooks : Sight::kEffects);
    if (!seen) {
      tracer_.proceed(held.thread);
    }
    return seen;
  }

  void on_entry(Held held) {
    if (screen(held)) {
      runs_[held.run].queue.push_back(std::move(held));
    }
  }

  void on_return(const Turnstile::Test& is_it, long result, Requests::Ticket ticket) {
    if (std::optional<Held> held = turnstile_.leave(is_it)) {
      held->phase = Held::Phase::kReturn;
      held->result = result;
      held->ticket = std::move(ticket);
      runs_[held->run].queue.push_front(std::move(*held));
    } else if (ticket) {
      venue_.desk.answer(ticket, Ruling::kDrop);
    }
  }

  void on_message(const Requests::Ticket& ticket) {
    const auto is_it = [&](const Held& held) { return held.ticket && held.ticket->client == ticket->client; };
    if (ticket->kind == Message::Kind::kFinish) {
      on_return(is_it, 0, ticket);
    } else if (!runs_[ticket->run].alive) {
      venue_.desk.answer(ticket, Ruling::kDrop);
    } else if (ticket->kind == Message::Kind::kAdmit) {
      runs_[ticket->run].waiting.note_call();
      runs_[ticket->run].queue.push_back(
          {.run = ticket->run, .call = {.kind = Call::Kind::kEvent, .effect = ticket->request}, .ticket = ticket});
    } else if (const Held* holder = turnstile_.holder(); holder != nullptr && is_it(*holder)) {
      record({ticket->run, holder->call.effect, Event::Fate::kContended});
      runs_[ticket->run].waiting.note_contention();
      turnstile_.open();
      on_blocked(ticket->run);
    }
  }

  // The gate.

  void advance() {
    for (bool moved = true; moved;) {
      moved = false;
      for (int run = 0; run < runs_.size() && turnstile_.holder() == nullptr; ++run) {
        if (std::deque<Held>& queue = runs_[run].queue; runs_.moves(run) && !queue.empty()) {
          Held held = std::move(queue.front());
          queue.pop_front();
          held.phase == Held::Phase::kEntry ? admit(std::move(held)) : conclude(std::move(held));
          moved = true;
        }
      }
    }
  }

  [[nodiscard]] Order ask(Order (Policy::*moment)(int, const Call&), const Held& held) const {
    Order first;
    for (Policy* policy : policies_) {
      Order order = (policy->*moment)(held.run, held.call);
      first = first.kind == Order::Kind::kProceed && first.mark.empty() ? std::move(order) : first;
    }
    return first;
  }

  void admit(Held held) {
    Run& run = runs_[held.run];
    if (held.call.kind == Call::Kind::kSleep) {
      // It was waiting for the other run, which has had its turn.
      runs_.both_move() ? tracer_.proceed(held.thread) : tracer_.skip(held.thread, 0);
      return;
    }
    if (!held.ticket && held.decoded_at != done_) {
      held.call = tracer_.decode(held.thread);
      if (!screen(held)) {
        return;
      }
    }
    Effect& effect = held.call.effect;
    if (held.call.kind == Call::Kind::kContended && runs_.size() > 1 &&
        runs_[1 - held.run].made.contains(effect.path)) {
      record({held.run, effect, Event::Fate::kContended});
      run.waiting.note_contention();
    }
    if (effect.op >= Op::kRead && effect.label == run.last_look && !held.call.opens &&
        (!awaits_looks_ || !runs_.both_move())) {
      run.waiting.note(effect);
      tracer_.proceed(held.thread);
      return;
    }
    for (Effect& unlock : run.locks.released()) {
      record({held.run, std::move(unlock), Event::Fate::kImplied});
    }
    if (std::exchange(run.yields_next, false)) {
      obey({.kind = Order::Kind::kYield}, std::move(held));
      return;
    }
    if (!held.ticket && effect.op != Op::kRequest) {
      venue_.describe(effect);
    }
    const Order order = ask(&Policy::before, held);
    if (!order.mark.empty()) {
      record({held.run, effect, Event::Fate::kPrevented, order.mark});
    }
    order.kind == Order::Kind::kProceed ? launch(std::move(held)) : obey(order, std::move(held));
  }

  void launch(Held held) {
    if (held.ticket) {
      venue_.desk.answer(held.ticket, Ruling::kProceed);
    } else if (held.call.effect.op >= Op::kRead && !awaits_looks_) {
      conclude(std::move(held));
      return;
    } else {
      tracer_.follow(held.thread, held.call.may_wait);
    }
    turnstile_.enter(std::move(held));
  }

  void conclude(Held held) {
    Run& run = runs_[held.run];
    Effect& effect = held.call.effect;
    const bool failed = effect.op < Op::kRead && (held.result < 0 || (effect.op == Op::kWrite && held.result == 0));
    if (held.phase == Held::Phase::kRelease || failed) {
      effect.op == Op::kLock && (held.result == -EAGAIN || held.result == -EACCES) ? on_lock_taken(held)
                                                                                   : release(held);
      return;
    }
    effect.size = effect.op == Op::kWrite ? static_cast<std::uint64_t>(held.result) : effect.size;
    if (held.call.dirties) {
      venue_.workspace.note(held.call);
    }
    done_ += effect.is_look() ? 0 : 1;
    if (run.waiting.note(effect)) {
      runs_.note_progress();
    }
    if (effect.op == Op::kCreate || effect.op == Op::kLink || effect.op == Op::kRename) {
      run.made.insert(effect.target.empty() ? effect.path : effect.target);
    }
    run.locks.note(effect, held.call.real);
    run.last_look = effect.op >= Op::kRead ? effect.label : "";
    const Order order = ask(&Policy::after, held);
    record({held.run, effect, Event::Fate::kDone, order.mark});
    if (order.kind == Order::Kind::kYield && effect.op >= Op::kRead) {
      run.yields_next = true;
      release(held);
    } else {
      held.phase = Held::Phase::kRelease;
      order.kind == Order::Kind::kProceed ? release(held) : obey(order, std::move(held));
    }
  }

  void on_lock_taken(const Held& held) {
    Run& run = runs_[held.run];
    run.waiting.note_contention();
    if (std::exchange(run.last_look, held.call.effect.label) != held.call.effect.label) {
      record({held.run, held.call.effect, Event::Fate::kContended});
    }
    if (held.call.may_wait) {
      run.lock_waiters.push_back(held.thread);
      on_blocked(held.run);
    } else {
      release(held);
    }
  }

  void release(const Held& held) {
    held.ticket ? venue_.desk.answer(held.ticket, Ruling::kProceed) : tracer_.proceed(held.thread);
  }

  void obey(const Order& order, Held held) {
    const int run = held.run;
    const bool at_entry = held.phase == Held::Phase::kEntry;
    if (order.kind == Order::Kind::kKill) {
      end(run, Ending::Kind::kKilled);
    } else if (order.kind == Order::Kind::kFail) {
      held.ticket ? venue_.desk.answer(held.ticket, Ruling{order.code}) : tracer_.skip(held.thread, -order.code);
    } else if (order.kind == Order::Kind::kYield) {
      runs_[run].queue.push_front(std::move(held));
      runs_.hand_over(run);
    } else {
      terminate(run, Ending::Kind::kTerminated);
      // Making the call again lets the signal's handler run before it.
      at_entry ? (held.ticket ? launch(std::move(held)) : tracer_.rewind(held.thread)) : release(held);
    }
  }

  void record(Event event) {
    if (result_.events.size() == kMostEvents) {
      throw UserError(fmt::format("a run made more than {} effects, locks and looks", kMostEvents),
                      "check it on fewer records, with source.limit");
    }
    log::debug("  {} {} {}", event.run == 0 ? "A" : "B", event.effect.label, event.mark);
    result_.events.push_back(std::move(event));
  }

  // Time.

  void tick(std::chrono::nanoseconds waited) {
    throw_if_interrupted();
    // A call that sleeps, such as a splice from an empty pipe, may be waiting for another to happen.
    if (const Held* holder = turnstile_.holder();
        holder != nullptr && !holder->ticket && Tracee{holder->thread}.sleeps()) {
      turnstile_.open();
    }
    const std::array moving = {runs_.moves(0), runs_.moves(1)};
    for (int index = 0; index < runs_.size(); ++index) {
      if (runs_[index].alive) {
        runs_[index].output->trim();
        if (moving.at(index)) {
          tick_moving(index, waited);
        }
      }
    }
  }

  void tick_moving(int index, std::chrono::nanoseconds waited) {
    Run& run = runs_[index];
    run.spent += waited;
    if (run.kill_at ? Clock::now() >= *run.kill_at : run.spent >= run.launch.timeout) {
      end(index, run.kill_at ? result_.endings.at(index).kind : Ending::Kind::kTimedOut);
      return;
    }
    runs_.wake_lock_waiters(index);
    const bool may_wait = runs_.holds_up_other(index);
    if (turnstile_.holder() != nullptr || (!may_wait && !run.launch.until_idle)) {
      return;
    }
    run.waiting.note_pause(waited, runs_.is_at_rest(index));
    if (may_wait && run.waiting.seems_blocked()) {
      on_blocked(index);
    } else if (run.launch.until_idle && !run.kill_at && run.waiting.idle() >= *run.launch.until_idle) {
      terminate(index, Ending::Kind::kIdle);
    }
  }

  const Venue& venue_;
  const std::vector<Policy*>& policies_;
  const Sight sight_;
  const bool awaits_looks_;
  Alarm alarm_{kTick};
  Tracer tracer_;
  Runs runs_;
  Turnstile turnstile_;
  std::size_t done_ = 0;
  std::chrono::nanoseconds since_tick_{0};
  Clock::time_point last_tick_ = Clock::now();
  Performance result_;
};

}  // namespace

Performance perform(const Venue& venue, const std::vector<Launch>& launches, const std::vector<Policy*>& policies) {
  return Stage(venue, launches, policies).perform();
}

}  // namespace samesink
