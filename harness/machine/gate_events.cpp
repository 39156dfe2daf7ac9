// One event's way through the gate: screened, queued, admitted, launched, concluded and released.

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "adapters/os/log.h"
#include "harness/machine/gate.h"
#include "harness/machine/tracer/links.h"

namespace samesink {

bool EffectGate::screen(Held& held) {
  const Call& call = held.call;
  stores_.expect(call);
  for (const auto& [name, seen] :
       {std::pair(&call.uncaptured, &seen_.uncaptured), std::pair(&call.exclusive, &seen_.exclusive),
        std::pair(&call.copied_from, &seen_.copied)}) {
    if (!name->empty()) {
      seen->insert(*name);
    }
  }
  // A client may call `connect` again only to learn whether the first call has finished.
  if (call.sink_port != 0 && sink_sockets_.insert(call.socket).second) {
    requests_.expect(call.sink_port, held.run);
    runs_[held.run].last_to_connect = held.thread;
  }
  switch (call.kind) {
    case Call::Kind::kRefused:
      if (!call.refusal.name.empty()) {
        seen_.refusals.insert(call.refusal);
      }
      tracer_.skip(held.thread, -call.error);
      return false;
    case Call::Kind::kSleep: {
      // How long it waits between tries changes nothing while the server stays down.
      if (blackout_ && std::exchange(blackout_->backs_off, false)) {
        tracer_.skip(held.thread, 0);
        return false;
      }
      const bool waits = runs_.holds_up_other(held.run) &&
                         runs_[held.run].waiting.note_sleep([&] { return runs_.is_at_rest(held.run, held.thread); });
      waits ? on_blocked(held.run) : tracer_.proceed(held.thread);
      return waits;
    }
    case Call::Kind::kUnseen:
      stores_.before(call);
      tracer_.proceed(held.thread);
      return false;
    default:
      return true;
  }
}

void EffectGate::move_queues() {
  for (bool moved = true; moved;) {
    moved = false;
    for (int run = 0; run < Runs::kMost && under_way_.holder() == nullptr && !reached_; ++run) {
      if (std::deque<Held>& queue = runs_[run].queue; runs_.moves(run) && !queue.empty()) {
        Held held = std::move(queue.front());
        queue.pop_front();
        held.phase == Held::Phase::kEntry ? admit(std::move(held)) : conclude(std::move(held));
        moved = true;
      }
    }
  }
}

bool EffectGate::repeats_look(Held& held) {
  const Run& run = runs_[held.run];
  Effect& effect = held.call.effect;
  if (held.ticket || effect.op < Op::kRead || held.call.opens) {
    return false;
  }
  // The label may be that of an earlier admission.
  effect.continues = false;
  const bool is_same = label_of(effect) == run.last_look;
  effect.continues = held.call.by_descriptor || (is_same && effect.op == Op::kRead && !run.last_continuation.empty());
  effect.label = label_of(effect);
  const bool repeats =
      effect.continues ? effect.label == run.last_continuation || (is_same && effect.op == Op::kStat) : is_same;
  return repeats && !runs_.both_move();
}

void EffectGate::admit(Held held) {
  Run& run = runs_[held.run];
  if (held.call.kind == Call::Kind::kSleep) {
    // It was waiting for the other run, which has had its turn.
    runs_.both_move() ? tracer_.proceed(held.thread) : tracer_.skip(held.thread, 0);
    return;
  }
  changes_ += stores_.prepare_for(held.run) ? 1 : 0;
  if (!held.ticket && std::exchange(held.decoded_at, changes_) != changes_) {
    held.call = tracer_.decode(held.thread);
    if (!screen(held)) {
      return;
    }
  }
  Effect& effect = held.call.effect;
  if (held.call.kind == Call::Kind::kContended && runs_[1 - held.run].made.contains(effect.path)) {
    record({held.run, effect, Event::Fate::kContended});
    run.waiting.note_contention();
  }
  if (blackout_ && held.ticket && effect.sink == blackout_->sink) {
    refuse_in_blackout(held);
    return;
  }
  if (run.launch->is_service) {
    service_.note_look(held.run, effect);
  }
  if (repeats_look(held)) {
    if (effect.op == Op::kStat && !held.call.by_descriptor && runs_[1 - held.run].made.contains(effect.path)) {
      run.waiting.note_poll();
    }
    run.waiting.note(effect);
    tracer_.proceed(held.thread);
    return;
  }
  for (Effect& unlock : run.locks.released([&] { return tracer_.threads_of(held.run); })) {
    record({held.run, std::move(unlock), Event::Fate::kImplied});
  }
  if (run.stops_after && (run.stops_after->continues || !effect.continues)) {
    stand(std::move(held));
    reached_ = std::exchange(run.stops_after, std::nullopt);
    return;
  }
  stores_.describe(held.call);
  run.after_mapping = stores_.mappings_changed() || run.after_mapping;
  effect.after_mapping = run.after_mapping;
  effect.after_clock = tracer_.has_read_clock(held.run);
  if (finder_.is_at(When::kBefore, held.run, effect)) {
    stand(std::move(held));
    return;
  }
  tear_.reset();
  if (effect.can_be_torn() && finder_.is_at(When::kDuring, held.run, effect)) {
    tear_.emplace(held.call);
  }
  launch(std::move(held));
}

void EffectGate::launch(Held held) {
  stores_.before(held.call);
  if (held.ticket) {
    requests_.answer(held.ticket, Ruling::kProceed);
  } else if (const Op op = held.call.effect.op;
             runs_[held.run].launch->tracing.watched ? op >= Op::kRead && !awaits_looks_ : op >= Op::kLock) {
    conclude(std::move(held));
    return;
  } else {
    tracer_.follow(held.thread, held.call.may_wait);
  }
  under_way_.enter(std::move(held));
}

void EffectGate::conclude(Held held) {
  Run& run = runs_[held.run];
  Effect& effect = held.call.effect;
  const bool failed = effect.op < Op::kRead && (held.result < 0 || (effect.op == Op::kWrite && held.result == 0));
  if (held.phase == Held::Phase::kRelease || failed) {
    const bool is_taken = held.result == -EAGAIN || held.result == -EACCES || held.result == -EADDRINUSE;
    if (effect.op == Op::kLock && is_taken) {
      on_lock_taken(held);
    } else {
      release(held);
    }
    return;
  }
  effect.size = effect.op == Op::kWrite ? static_cast<std::uint64_t>(held.result) : effect.size;
  if (const auto status = effect.replaces ? link_status(held.call.resulting_real()) : std::nullopt) {
    effect.permissions = status->st_mode;
  }
  stores_.after(held.call);
  tracer_.forget_clock_reads(held.run);
  if (!effect.is_look()) {
    ++changes_;
    run.after_mapping = false;
    effect.thread = held.ticket ? run.last_to_connect : held.thread;
    effect.has_company =
        held.ticket && std::ranges::any_of(run.queue, [](const Held& next) { return next.ticket != nullptr; });
    run.actors.insert(effect.thread);
  } else if (effect.path.starts_with(kLineMark)) {
    effect.thread = held.thread;
  }
  if (run.waiting.note(effect)) {
    runs_.note_progress();
  }
  if (effect.op == Op::kCreate || effect.op == Op::kLink || effect.op == Op::kRename) {
    run.made.insert(effect.resulting_path());
  }
  if (run.launch->tracing.watched) {
    run.locks.note(held.call);
  }
  run.last_continuation = effect.continues ? effect.label : "";
  if (!effect.continues) {
    run.last_look = effect.op >= Op::kRead ? effect.label : "";
  }
  // A request that waited for records has found them only now.
  if (run.launch->is_service && held.ticket) {
    service_.note_look(held.run, effect);
  }
  record({held.run, effect});
  count_for_deferred(effect);
  const bool is_point = finder_.passes(held.run, effect);
  if (is_point && effect.op < Op::kRead) {
    held.phase = Held::Phase::kRelease;
    stand(std::move(held));
    return;
  }
  if (is_point) {
    run.stops_after = effect;
  }
  release(held);
}

void EffectGate::on_lock_taken(const Held& held) {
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

void EffectGate::stand(Held held) {
  reached_ = held.call.effect;
  standing_ = held.run;
  runs_[held.run].queue.push_front(std::move(held));
}

void EffectGate::release(const Held& held) {
  held.ticket ? requests_.answer(held.ticket, Ruling::kProceed) : tracer_.proceed(held.thread);
}

void EffectGate::record(Event event) {
  constexpr std::size_t kMostEvents = 1'000'000;
  if (++events_ > kMostEvents) {
    throw UserError(fmt::format("a run made more than {} effects, locks and looks", kMostEvents),
                    "check it on fewer records, with source.limit");
  }
  log::debug("  {} {}", event.run == 0 ? "A" : "B", event.fate == Event::Fate::kWaits ? "waits" : event.effect.label);
  if (runs_[event.run].launch->is_service) {
    service_.note(event);
  }
  seen_.events.push_back(std::move(event));
}

}  // namespace samesink
