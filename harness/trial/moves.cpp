#include "harness/trial/moves.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"
#include "adapters/os/interrupt.h"
#include "harness/trial/failure.h"
#include "harness/trial/striker.h"

namespace samesink {
namespace {

using Status = Progress::Status;

/// Only widens what is seen, for the record.
class Witness : public Policy {
 public:
  explicit Witness(Sight sight) : sight_(sight) {}
  [[nodiscard]] Sight sight() const override { return sight_; }

 private:
  Sight sight_;
};

/// Shows each of two overlapping runs its own batch.
class OwnBatches : public Policy {
 public:
  explicit OwnBatches(Courier& courier) : courier_(courier) {}
  [[nodiscard]] Sight sight() const override { return Sight::kLooks; }
  [[nodiscard]] bool awaits_looks() const override { return true; }
  [[nodiscard]] Order before(int run, const Call& /*call*/) override {
    if (std::exchange(in_place_, run) != run) {
      courier_.exchange();
    }
    return {};
  }
  [[nodiscard]] bool second_in_place() const { return in_place_ == 1; }

 private:
  Courier& courier_;
  int in_place_ = 0;
};

}  // namespace

bool has_power_loss(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps, [](const Step& step) { return step.has_injection(Fault::kPowerLoss); });
}

std::vector<Move> moves_of(const Scenario& scenario, const Spec& spec) {
  std::vector<Move> moves;
  bool later = false;
  for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
    const Step& step = scenario.steps[index];
    if (index > 0 && scenario.steps[index - 1].has_injection(Fault::kOverlap)) {
      continue;
    }
    if (step.evict) {
      moves.push_back({.kind = Move::Kind::kEvict, .step = index});
    }
    const bool arrived = index > 0 && scenario.steps[index - 1].has_injection(Fault::kArrive);
    moves.push_back({.kind = Move::Kind::kDeliver,
                     .step = index,
                     .part = arrived ? Delivery::Part::kReplacing : Delivery::Part::kAll});
    for (std::size_t strike = 0; strike < step.injections.size(); ++strike) {
      moves.push_back({.kind = Move::Kind::kInject, .step = index, .strike = strike, .a_day_later = later});
      later = later || step.clock;
    }
    later = later || step.clock;
    moves.push_back({.kind = Move::Kind::kFinish, .step = index, .a_day_later = later});
  }
  if (spec.pipeline.settle) {
    moves.push_back({.kind = Move::Kind::kSettle, .step = scenario.steps.size() - 1, .a_day_later = later});
  }
  return moves;
}

Mover::Mover(Lane& lane, const Scenario& scenario, const Options& options)
    : lane_(lane), spec_(lane.setting().spec), scenario_(scenario), options_(options) {
  if (has_power_loss(scenario)) {
    durability_.emplace();
  }
}

Cue Mover::cue_for(const Move& move, std::size_t attempts) const {
  const bool settles = move.kind == Move::Kind::kSettle;
  Cue cue{.command = settles ? &*spec_.pipeline.settle : &spec_.pipeline.run,
          .variables = settles ? Environment{} : lane_.courier().variables(scenario_, move.step),
          .input = settles ? "" : lane_.courier().standard_input(false),
          .a_day_later = move.a_day_later};
  cue.variables["SAMESINK_ATTEMPT"] = std::to_string(attempts + 1);
  return cue;
}

Digest Mover::digest_of(const Move& move, const Progress& before) const {
  Hasher hasher;
  hasher.add(static_cast<std::uint64_t>(move.kind));
  if (move.kind == Move::Kind::kDeliver) {
    hasher.add(lane_.courier().digest_of({scenario_, move.step, move.part}));
  } else if (move.kind != Move::Kind::kEvict) {
    const Cue cue = cue_for(move, lane_.setting().sensitivities.attempt_number ? before.attempts : 0);
    std::ranges::for_each(cue.variables, [&](const auto& variable) { hasher.add(variable.second); });
    hasher.add(static_cast<std::uint64_t>(move.a_day_later));
  }
  if (move.kind == Move::Kind::kInject) {
    const Injection& strike = scenario_.steps[move.step].injections[move.strike];
    hasher.add(samesink::digest_of(Scenario{scenario_.data, {Step{.injections = {strike}}}}));
    if (brings_next_delivery(strike.fault)) {
      hasher.add(lane_.courier().digest_of({scenario_, move.step + 1}));
      hasher.add(digest_of({.step = move.step + 1}, {}));
    }
  }
  return hasher.digest();
}

Progress Mover::make(const Move& move, const Progress& before) {
  switch (move.kind) {
    case Move::Kind::kEvict:
      lane_.evict();
      return {};
    case Move::Kind::kDeliver:
      deliver({scenario_, move.step, move.part});
      return {};
    case Move::Kind::kInject:
      return strike(move, before);
    case Move::Kind::kFinish:
      return finish(move, {.attempts = before.attempts});
    default:
      return finish(move, {});
  }
}

void Mover::deliver(const Delivery& delivery) {
  if (!lane_.deliver(delivery, options_.paced)) {
    throw UserError("a delivery found its table locked while no run was alive");
  }
  for (std::size_t source = 0; durability_ && source < spec_.sources.size(); ++source) {
    durability_->forget(lane_.courier().place_of(source));
    if (const SourceSpec& table = spec_.sources[source]; table.mode == SourceMode::kTable) {
      const std::string database = lane_.layout().work() + "/" + spec_.sink(table.into_sink).spec().path;
      durability_->forget(database);
      durability_->forget(database + "-wal");
    }
  }
}

Performance Mover::attempt(const Move& move, const Progress& before, const std::vector<Cue>& cues,
                           std::vector<Policy*> policies) {
  Witness witness(options_.sight);
  policies.push_back(&witness);
  if (durability_) {
    policies.push_back(&*durability_);
  }
  Performance performance = lane_.attempt(cues, policies);
  if (options_.log != nullptr) {
    options_.log->push_back({move, before.attempts > 0, performance});
  }
  return performance;
}

Performance Mover::watch(const Move& move, const Progress& before, Policy& policy) {
  return attempt(move, before, {cue_for(move, before.attempts)}, {&policy});
}

Progress Mover::strike(const Move& move, const Progress& before) {
  const Injection& strike = scenario_.steps[move.step].injections[move.strike];
  const Delivery next{scenario_, move.step + 1, Delivery::Part::kAccumulating};
  Striker striker(strike, spec_, [&] { return lane_.deliver(next, options_.paced); });
  OwnBatches own_batches(lane_.courier());
  std::vector<Policy*> policies = {&striker};
  std::vector<Cue> cues(is_race(strike.fault) ? 2 : 1, cue_for(move, before.attempts));
  if (strike.fault == Fault::kOverlap) {
    cues[1] = cue_for({.step = move.step + 1, .a_day_later = move.a_day_later}, 0);
    cues[1].input = lane_.courier().standard_input(true);
    lane_.courier().set_aside(scenario_, move.step + 1);
    policies.push_back(&own_batches);
  }
  const auto performance = std::make_shared<const Performance>(attempt(move, before, cues, policies));
  Progress progress{.attempts = before.attempts + 1, .labels = striker.labels()};
  if (!striker.reached()) {
    return {.status = Status::kUnreached, .labels = striker.labels(), .performance = performance};
  }
  if (striker.delivery_is_pending()) {
    deliver(next);
  }
  if (strike.fault == Fault::kPowerLoss) {
    durability_->cut_power(lane_.workspace());
  }
  if (!is_race(strike.fault)) {
    progress.status = lane_.succeeded(performance->endings[0]) ? Status::kSucceeded : Status::kPending;
    return progress;
  }
  progress = finish_race(move, *performance, progress, own_batches.second_in_place());
  progress.performance = performance;
  return progress;
}

Progress Mover::finish_race(const Move& move, const Performance& race, Progress progress, bool second_in_place) {
  const bool first_failed = !lane_.succeeded(race.endings[0]);
  const bool second_failed = !lane_.succeeded(race.endings[1]);
  const Move retry{.step = move.step, .a_day_later = move.a_day_later};
  if (scenario_.steps[move.step].injections[move.strike].fault == Fault::kConcurrent) {
    // The last retry is left to the moves that follow, which may be known already.
    progress = first_failed && second_failed ? finish(retry, progress) : progress;
    if (progress.status != Status::kStuck) {
      progress.status = first_failed || second_failed ? Status::kPending : Status::kSucceeded;
    }
    return progress;
  }
  if (second_in_place) {
    lane_.courier().exchange();
  }
  progress.status = Status::kSucceeded;
  progress = first_failed ? finish(retry, progress) : progress;
  lane_.courier().exchange();
  lane_.courier().discard_set_aside();
  if (second_failed && progress.status != Status::kStuck) {
    progress.attempts = 1;
    progress = finish({.step = move.step + 1, .a_day_later = move.a_day_later}, progress);
  }
  return progress;
}

Progress Mover::finish(const Move& move, Progress progress) {
  const PipelineSpec& pipeline = spec_.pipeline;
  for (std::size_t failures = 0;; ++failures) {
    if (failures > 0 || (pipeline.retries == 0 && progress.attempts > 0)) {
      pause_for(pipeline.retry_delay);
    }
    Performance performance = attempt(move, progress, {cue_for(move, progress.attempts)}, {});
    const Ending ending = performance.endings[0];
    ++progress.attempts;
    if (lane_.succeeded(ending)) {
      progress.status = Status::kSucceeded;
      return progress;
    }
    if (failures == pipeline.retries || (options_.impatient && ending.kind == Ending::Kind::kTimedOut)) {
      progress.status = Status::kStuck;
      progress.trouble =
          fmt::format("{} has not succeeded after {}: {}", move.kind == Move::Kind::kSettle ? "settle" : "the step",
                      plural(progress.attempts, "attempt"), describe_ending(ending, pipeline));
      progress.performance = std::make_shared<const Performance>(std::move(performance));
      return progress;
    }
  }
}

}  // namespace samesink
