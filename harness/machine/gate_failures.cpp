// Failures that are not over at once: a server that stays down, a thread that is held, a request that lands late.

#include <algorithm>

#include "harness/machine/gate.h"

namespace samesink {
namespace {

// A run that has asked for the same so often, or rested so long, keeps waiting for its server.
constexpr std::size_t kMostRefusals = 100;
constexpr std::chrono::seconds kLongestWaitForServer{3};
// A thread that only logs would never seem to stall.
constexpr std::chrono::seconds kLongestHold{5};

}  // namespace

void EffectGate::refuse() {
  const Held held = take_standing();
  blackout_ = {.sink = held.call.effect.sink, .backs_off = true};
  requests_.answer(held.ticket, Ruling::kDrop);
}

void EffectGate::refuse_in_blackout(const Held& held) {
  const Effect& effect = held.call.effect;
  requests_.answer(held.ticket, Ruling::kDrop);
  blackout_->backs_off = true;
  const std::size_t times = ++blackout_->refusals[Hasher().add(effect.label).add(effect.content).digest()];
  if (times == 1) {
    record({held.run, effect, Event::Fate::kPrevented});
  } else if (times == kMostRefusals) {
    end(held.run, Ending::Kind::kKilled);
  }
}

void EffectGate::hold() {
  Run& run = runs_[standing_];
  run.straggler = take_standing();
  run.waiting = {};
  held_for_ = {};
}

void EffectGate::release_held() {
  if (Run& run = runs_[standing_]; run.straggler) {
    run.queue.push_front(*std::exchange(run.straggler, std::nullopt));
  }
}

bool EffectGate::tick_failures(int index, std::chrono::nanoseconds waited) {
  Run& run = runs_[index];
  const bool at_rest = under_way_.holder() == nullptr && (run.straggler || blackout_) && runs_.is_at_rest(index);
  if (run.straggler) {
    run.waiting.note_pause(waited, at_rest, at_rest && runs_.needs_waking(index));
    held_for_ += waited;
    stalled_ = (run.waiting.has_stalled() || held_for_ >= kLongestHold) && under_way_.holder() == nullptr;
  }
  if (blackout_ && at_rest) {
    blackout_->rested += waited;
    if (blackout_->rested >= kLongestWaitForServer) {
      end(index, Ending::Kind::kKilled);
    }
  }
  return !run.alive;
}

void EffectGate::defer(int changes) {
  Held held = take_standing();
  held.ticket = requests_.defer(held.ticket);
  deferred_ = {std::move(held), changes};
}

void EffectGate::count_for_deferred(const Effect& done) {
  if (deferred_ && done.op == Op::kRequest && done.commits && done.sink == deferred_->request.call.effect.sink &&
      --deferred_->changes_left == 0) {
    apply_deferred();
  }
}

void EffectGate::apply_deferred() {
  if (const std::optional<Deferred> deferred = std::exchange(deferred_, std::nullopt)) {
    const Held& late = deferred->request;
    requests_.let_through(late.ticket);
    stores_.after(late.call);
    record({.run = late.run, .effect = late.call.effect, .mark = "the server applies, only now,"});
  }
}

}  // namespace samesink
