#include "harness/engine/mover.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

using Status = Progress::Status;

// Between an attempt or a delivery and the next, so that even times in whole seconds tell them apart.
constexpr std::chrono::seconds kPause{1};

constexpr const char* kLockedByNoRun = "a delivery found its table locked while no run was alive";

/// Puts a fault's mark on the event at which `run` stands.
void mark(Attempt& attempt, const Injection& injection, int run, const Effect& effect, When when) {
  std::string text = at_point_of(injection.fault).mark(effect, when, injection.code);
  if (when == When::kBefore) {
    attempt.events.push_back({run, effect, Event::Fate::kPrevented, std::move(text), when});
    return;
  }
  Event& last = *std::ranges::find_if(std::views::reverse(attempt.events), [&](const Event& event) {
    return event.run == run && event.fate == Event::Fate::kDone;
  });
  last.mark = std::move(text);
  last.when = when;
}

}  // namespace

Mover::Mover(Machine& machine, const Spec& spec, const Scenario& scenario, Options options,
             std::function<void(const Attempt&)> on_attempt)
    : machine_(machine),
      pipeline_(spec.pipeline),
      scenario_(scenario),
      options_(options),
      on_attempt_(std::move(on_attempt)) {}

Progress Mover::make(const Move& move, const Progress& before) {
  serving_ = before.serving;
  glimpses_.clear();
  Progress progress = make_own(move, before);
  progress.glimpses = std::move(glimpses_);
  progress.serving = serving_;
  return progress;
}

Progress Mover::make_own(const Move& move, const Progress& before) {
  switch (move.kind) {
    case Move::Kind::kStop:
      stop_service(move);
      return {};
    case Move::Kind::kDeliver:
      deliver(move.step, move.part, move.cut);
      return {.attempts = move.part == Deliver::Part::kRest ? before.attempts : 0};
    case Move::Kind::kDisturb:
      std::ignore = machine_.perform(move.disturbance);
      return {};
    case Move::Kind::kTry: {
      Attempt attempt;
      begin(attempt, move, 0, Program::kPipeline, options_.watches_all);
      end(attempt);
      return {.attempts = 1};
    }
    case Move::Kind::kNextDay:
      std::ignore = machine_.perform(Elapse{kDay, false});
      return {.status = before.status, .attempts = before.attempts};
    case Move::Kind::kInject:
      return inject(move, before);
    case Move::Kind::kFinish:
      return finish(move, {.attempts = move.again ? 1 : before.attempts});
    default:
      return finish(move, {});
  }
}

void Mover::stop_service(const Move& move) {
  Attempt attempt;
  attempt.move = move;
  attempt.goes_on = true;
  perform(attempt, StopService{});
  end(attempt);
}

void Mover::elapse(std::chrono::nanoseconds time) {
  waits_skipped_ += options_.skips_waits && !machine_.limits().unmoved_clock.empty() ? 1 : 0;
  std::ignore = machine_.perform(Elapse{time, !options_.skips_waits});
}

void Mover::glimpse(Attempt& attempt, const char* moment) {
  if (std::shared_ptr<const Reading> reading = machine_.glimpse()) {
    attempt.glimpses.push_back({moment, std::move(reading)});
  }
}

void Mover::deliver(std::size_t step, Deliver::Part part, Deliver::Cut cut) {
  elapse(kPause);
  Reply reply = machine_.perform(Deliver{&scenario_, step, part, cut});
  if (!reply.done) {
    throw UserError(serving_ ? "a delivery found its table locked by the service, which had gone quiet"
                             : kLockedByNoRun);
  }
  std::ranges::move(reply.seen.offered, std::back_inserter(offered_));
}

Start Mover::begin(Attempt& attempt, const Move& move, std::size_t attempts, Program program, bool watched) {
  // A step that ends too soon only brings the next delivery forward, but after the last there is no other chance.
  const bool ends_service = move.step + 1 == scenario_.steps.size() || scenario_.steps[move.step + 1].rerun ||
                            !scenario_.steps[move.step].step_faults.empty();
  const bool patient = !options_.skips_waits && (ends_service || faults_of(scenario_).empty());
  waits_skipped_ += pipeline_.service && options_.skips_waits ? 1 : 0;
  attempt.move = move;
  attempt.goes_on = serving_ && program == Program::kPipeline;
  attempt.is_retry = attempts > (move.again ? 1U : 0U);
  attempt.offered = std::exchange(offered_, {});
  elapse(kPause);
  const Start start{.scenario = &scenario_,
                    .step = move.step,
                    .attempt = attempts + 1,
                    .program = program,
                    .watched = watched || pipeline_.service || cuts_power(scenario_),
                    .keeps_unsynced = cuts_power(scenario_),
                    .warm = options_.starts_warm,
                    .patient = patient,
                    .marks_lines = options_.marks_lines};
  // A crash that is known from a watched run leaves no glimpse of its own.
  glimpse(attempt, "before the next attempt");
  perform(attempt, start);
  return start;
}

Reply Mover::perform(Attempt& attempt, const Action& action) {
  if (const Start* start = std::get_if<Start>(&action)) {
    if (start->program == Program::kBeside && !pipeline_.beside) {
      throw UserError("a scenario races `beside`, which the spec does not have",
                      "add: [pipeline] beside = \"COMMAND\"");
    }
    attempt.programs.at(start->run) = start->program;
  }
  Reply reply = machine_.perform(action);
  attempt.add(std::exchange(reply.seen, {}));
  return reply;
}

void Mover::end(Attempt& attempt) {
  perform(attempt, Advance{});
  const int own = attempt.programs[0] == Program::kPipeline ? 0 : 1;
  // Of two copies of a service, the first goes on.
  if (own == 0 && attempt.endings[1].kind == Ending::Kind::kQuiet) {
    perform(attempt, StopService{1});
    perform(attempt, Advance{});
  }
  if (const Ending::Kind kind = attempt.endings.at(own).kind; kind != Ending::Kind::kNotStarted) {
    serving_ = kind == Ending::Kind::kQuiet;
  }
  // How often a service polls before it counts as quiet is a matter of timing, and must make no points.
  if (attempt.move.kind == Move::Kind::kFinish) {
    attempt.events.resize(attempt.events.size() - std::min(attempt.events.size(), attempt.endings[0].repeats));
  }
  for (Event& event : attempt.events) {
    event.effect.has_company = event.effect.has_company || attempt.threads_in_company.contains(event.effect.thread);
  }
  glimpse(attempt, "when the attempt has ended");
  glimpses_.insert(glimpses_.end(), attempt.glimpses.begin(), attempt.glimpses.end());
  on_attempt_(attempt);
}

Attempt Mover::watch(const Move& move, const Progress& before,
                     const std::function<void(When, const Effect&, std::size_t)>& at_effect) {
  Attempt attempt;
  serving_ = before.serving;
  begin(attempt, move, before.attempts, move.program());
  std::size_t over = 0;
  for (When when = When::kBefore; at_effect; when = when == When::kBefore ? When::kDuring : When::kBefore) {
    const auto known = std::ssize(attempt.events);
    const Reply reply =
        perform(attempt, Advance{0, Point{when, "*", 1}, [](const Effect& effect) { return !effect.is_look(); }});
    if (!reply.done) {
      break;
    }
    over += std::ranges::count(attempt.events.begin() + known, attempt.events.end(), Event::Fate::kDone, &Event::fate);
    at_effect(when == When::kBefore ? When::kBefore : When::kAfter, *reply.at, over);
  }
  end(attempt);
  return attempt;
}

void Mover::strike(const Injection& injection, const Start& first, Attempt& attempt, Progress& progress) {
  std::vector<Action> actions;
  at_point_of(injection.fault).inject({injection, first}, actions);
  for (auto action = actions.begin(); action != actions.end() && progress.status == Status::kPending; ++action) {
    Reply reply = perform(attempt, *action);
    const Advance* advance = std::get_if<Advance>(&*action);
    if (advance == nullptr || !advance->until) {
      continue;
    }
    if (!reply.done) {
      progress.status = Status::kUnreached;
      continue;
    }
    progress.labels.push_back(reply.at->label);
    When when = advance->until->when;
    if (action + 1 != actions.end() && std::holds_alternative<Deliver>(action[1])) {
      // A delivery that a lock holds up lands before the first event at which that is free.
      for (++action; !perform(attempt, *action).done; when = When::kBefore) {
        if (!reply.done) {
          throw UserError(kLockedByNoRun);
        }
        reply = perform(attempt, Advance{0, Point{When::kBefore, "*", when == When::kBefore ? 2U : 1U}});
      }
    }
    if (reply.done) {
      mark(attempt, injection, advance->run, *reply.at, when);
    }
    attempt.switched_at = progress.labels.size() == 1 ? attempt.events.size() : attempt.switched_at;
  }
}

Progress Mover::inject(const Move& move, const Progress& before) {
  const std::vector<Injection>& injections = scenario_.steps[move.step].injections;
  const Injection& injection = injections[move.injection];
  const AtPoint& at_point = at_point_of(injection.fault);
  if (at_point.races && at_point.brings_next_delivery) {
    deliver(move.step + 1, Deliver::Part::kAside);
  }
  const auto attempt = std::make_shared<Attempt>();
  const Start first = begin(*attempt, move, before.attempts, program_in(injection, 0));
  Progress progress{.attempts = before.attempts + 1};
  strike(injection, first, *attempt, progress);
  if (move.injection + 1 < injections.size() && injections[move.injection + 1].joins) {
    strike(injections[move.injection + 1], first, *attempt, progress);
  }
  end(*attempt);
  const bool is_kept = progress.status == Status::kUnreached || at_point.nature >= AtPoint::Nature::kInterleaving;
  // A service has yet to be seen with the fault over.
  const bool is_over = succeeded(attempt->endings[0], pipeline_) && !(at_point.lasts && serving_);
  if (progress.status == Status::kPending && at_point.races) {
    progress = finish_race(move, *attempt, progress);
  } else if (progress.status == Status::kPending && is_over) {
    progress.status = Status::kSucceeded;
  }
  if (progress.status == Status::kSucceeded && machine_.hidden_for()) {
    progress.status = Status::kPending;
  }
  progress.attempt = is_kept ? attempt : nullptr;
  return progress;
}

Progress Mover::finish_race(const Move& move, const Attempt& race, Progress progress) {
  const bool first_failed = !succeeded(race.endings[0], pipeline_);
  const bool second_failed = !succeeded(race.endings[1], pipeline_);
  Move retry{.step = move.step, .a_day_later = move.a_day_later};
  // `beside` runs after the step in any case, and a service takes up whatever its copy has left.
  if (race.programs[0] != race.programs[1] || pipeline_.service) {
    const bool failed = race.programs[0] == Program::kPipeline ? first_failed : second_failed;
    progress.status = failed || pipeline_.service ? Status::kPending : Status::kSucceeded;
    return progress;
  }
  if (!brings_next_delivery(scenario_.steps[move.step].injections[move.injection].fault)) {
    // The last retry is left to the moves that follow, which may be known already.
    progress = first_failed && second_failed ? finish(retry, progress) : progress;
    if (progress.status != Status::kStuck) {
      progress.status = first_failed || second_failed ? Status::kPending : Status::kSucceeded;
    }
    return progress;
  }
  progress.status = Status::kSucceeded;
  progress = first_failed ? finish(retry, progress) : progress;
  deliver(++retry.step, Deliver::Part::kFromAside);
  if (second_failed && progress.status != Status::kStuck) {
    progress.attempts = 1;
    progress = finish(retry, progress);
  }
  return progress;
}

Progress Mover::finish(const Move& move, Progress progress) {
  for (std::size_t failures = 0;; ++failures) {
    if (pipeline_.retry_delay.count() > 0 && (failures > 0 || (pipeline_.retries == 0 && progress.attempts > 0))) {
      elapse(pipeline_.retry_delay);
    }
    Attempt attempt;
    begin(attempt, move, progress.attempts++, move.program(), options_.watches_all);
    end(attempt);
    // A message that is hidden is not lost: it comes again, and some later run takes it.
    while (move.program() == Program::kPipeline && succeeded(attempt.endings[0], pipeline_)) {
      const std::optional<std::chrono::nanoseconds> wait = machine_.hidden_for();
      if (!wait) {
        break;
      }
      elapse(*wait);
      attempt = {};
      begin(attempt, move, progress.attempts++, move.program(), options_.watches_all);
      end(attempt);
    }
    const Ending& ending = attempt.endings[0];
    if (succeeded(ending, pipeline_)) {
      progress.status = Status::kSucceeded;
      return progress;
    }
    if (failures == pipeline_.retries || (options_.skips_waits && ending.kind == Ending::Kind::kTimedOut)) {
      waits_skipped_ += pipeline_.retries - failures;
      progress.status = Status::kStuck;
      progress.trouble = fmt::format("{} has not succeeded after {}: {}",
                                     move.program() == Program::kPipeline ? "the step" : name_of(move.program()),
                                     plural(progress.attempts, "attempt"), describe_ending(ending, pipeline_));
      progress.attempt = std::make_shared<const Attempt>(std::move(attempt));
      return progress;
    }
  }
}

}  // namespace samesink
