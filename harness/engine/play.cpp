#include "harness/engine/play.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"
#include "harness/engine/oracles/exposure.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

using Status = Progress::Status;

void update_key(StateKey& key, StatePart part, const Reductions& reductions) {
  for (const Reduction& reduction : reductions) {
    if (reduction.simplify) {
      reduction.simplify(part);
    }
  }
  key.update(part);
}

Extras extras_of(const PipelineSpec& pipeline) {
  return {.service = pipeline.service, .beside = pipeline.beside.has_value(), .settle = pipeline.settle.has_value()};
}

/// The event at a crash's point, if the listed attempt came to it.
std::optional<std::size_t> event_at(const Listing& listing, const Injection& crash) {
  const Point& point = crash.points.front();
  std::size_t matched = 0;
  for (std::size_t index = 0; index < listing.events.size(); ++index) {
    const Effect& effect = listing.events[index];
    if (can_strike(crash.fault, effect) && glob_matches(point.glob, effect.label) && ++matched == point.nth) {
      return index;
    }
  }
  return std::nullopt;
}

}  // namespace

/// One trial's way through the graph. `path_[i]` is the position before move i.
class Player::Walk {
 public:
  Walk(Player& player, const Scenario& scenario, const Manner& manner)
      : player_(player),
        scenario_(scenario),
        manner_(manner),
        reuses_(manner.reduced <= Manner::Reduced::kButCold && player.keyed_by_ != nullptr && !cuts_power(scenario)),
        waits_skipped_by_(std::ranges::find_if(*player.reductions_, &Reduction::skips_waits)),
        skips_waits_(manner.reduced != Manner::Reduced::kNot && waits_skipped_by_ != player.reductions_->end()),
        mover_(player.machine_, player.spec_, scenario,
               {.skips_waits = skips_waits_,
                .starts_warm =
                    (manner.reduced == Manner::Reduced::kFully || manner.reduced == Manner::Reduced::kByWarmth) &&
                    std::ranges::any_of(*player.reductions_, &Reduction::starts_warm),
                .watches_all = manner.keeps_attempts ||
                               (reuses_ && std::ranges::any_of(*player.reductions_, &Reduction::needs_all_events)),
                .marks_lines = manner.marks_lines},
               [this](const Attempt& attempt) { note(attempt); }),
        moves_(moves_of(scenario, extras_of(player.spec_.pipeline))),
        exposure_(player.first_glimpse()) {
    if (player.machine_.memory_is_full()) {
      player.forget();
    }
    path_.push_back({reuses_ ? player.start() : Listing::Moment{}, {}});
  }
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() {
    if (skips_waits_) {
      player_.notes_.saved[waits_skipped_by_->name].waits += mover_.waits_skipped();
    }
  }

  [[nodiscard]] const std::vector<Move>& moves() const { return moves_; }
  [[nodiscard]] const Position& here() const { return path_.back(); }

  /// Goes on until `count` moves are made, or the trial ends early.
  Outcome advance(std::size_t count) {
    Outcome outcome;
    while (path_.size() <= count && outcome.kind == Outcome::Kind::kPassed) {
      const Move& move = moves_[path_.size() - 1];
      path_.push_back(next(move));
      const Progress& progress = here().progress;
      follow_readers(move, progress);
      outcome.labels.insert(outcome.labels.end(), progress.labels.begin(), progress.labels.end());
      const bool evicts = move.kind == Move::Kind::kDisturb && move.disturbance == Disturb::kEvict;
      outcome.history.evicted = outcome.history.evicted || evicts;
      if (progress.attempt && (!outcome.attempt || progress.status != Status::kStuck)) {
        outcome.attempt = progress.attempt;
      }
      if (progress.status == Status::kStuck) {
        outcome.kind = Outcome::Kind::kFailed;
        outcome.history.stuck = progress.trouble;
      } else if (progress.status == Status::kUnreached) {
        outcome.kind = Outcome::Kind::kUnreached;
      } else if (move.kind == Move::Kind::kInject && manner_.stops_after_fault) {
        break;
      }
    }
    outcome.history.attempts = std::exchange(attempts_, {});
    return outcome;
  }

  [[nodiscard]] std::shared_ptr<const Reading> read() {
    arrive();
    Reading reading = player_.machine_.read();
    // An assertion that is broken in the end says so itself.
    std::ranges::copy_if(exposure_.found(), std::back_inserter(reading.broken_assertions),
                         [ends = reading.broken_assertions](const Difference& one) {
                           return std::ranges::count(ends, table_of(one), table_of) == 0;
                         });
    return std::make_shared<const Reading>(std::move(reading));
  }

  [[nodiscard]] bool has_exposed() const { return !exposure_.found().empty(); }

  /// Watches the attempt that the injection at `at` would meet.
  std::shared_ptr<const Listing> list(const Move& at) {
    const Move watched{.kind = manner_.lists_beside ? Move::Kind::kBeside : Move::Kind::kFinish,
                       .step = at.step,
                       .a_day_later = at.a_day_later};
    const std::optional<Digest> key = key_of(watched);
    const bool captures = key && manner_.captures;
    if (auto known = known_listing(watched); known && (!captures || known->moments.size() == known->events.size())) {
      ++saved().runs;
      return known;
    }
    arrive();
    live_.reset();
    const auto listing = std::make_shared<Listing>();
    const Attempt attempt = captures ? capture_moments(watched, *listing) : mover_.watch(watched, here().progress, {});
    for (const Event& event : attempt.events) {
      if (event.fate == Event::Fate::kDone) {
        listing->events.push_back(event.effect);
      }
    }
    listing->moments.resize(captures ? listing->events.size() : 0);
    if (!succeeded(attempt.endings[0], player_.spec_.pipeline)) {
      listing->failure = describe_ending(attempt.endings[0], player_.spec_.pipeline);
    } else if (key && !manner_.lists_beside) {
      const Progress progress{.status = Status::kSucceeded,
                              .attempts = here().progress.attempts + 1,
                              .serving = attempt.endings[0].kind == Ending::Kind::kQuiet,
                              .glimpses = attempt.glimpses};
      player_.results_.try_emplace(*key, Position{moment_after(progress, key), progress});
    }
    // A first attempt that fails has done so by chance, and stands for no other.
    if (key && (listing->failure.empty() || here().progress.attempts > 0)) {
      player_.listings_[*key] = listing;
    }
    return listing;
  }

 private:
  void note(const Attempt& attempt) {
    player_.note(attempt);
    if (manner_.keeps_attempts) {
      attempts_.push_back(attempt);
    }
  }

  void follow_readers(const Move& move, const Progress& progress) {
    const Step& step = scenario_.steps[move.step];
    const bool is_abandoned = !step.injections.empty() && ends_step(step.injections.back().fault);
    if (move.kind == Move::Kind::kDeliver &&
        (step.brings_next_delivery() || is_abandoned || !step.step_faults.empty())) {
      exposure_.allow_steps_between();
    }
    exposure_.add(progress.glimpses);
    if (progress.status == Status::kSucceeded || move.kind == Move::Kind::kStop) {
      exposure_.end_step();
    }
  }

  [[nodiscard]] ReductionResult& saved() { return player_.notes_.saved[player_.keyed_by_->name]; }

  /// What a live service holds in memory cannot be captured, so only the way that led to it gives it a key.
  [[nodiscard]] Listing::Moment moment_after(const Progress& progress, const std::optional<Digest>& move) {
    return progress.serving ? Listing::Moment{nullptr, move} : player_.capture(When::kAfter);
  }

  /// Brings the machine to the present position.
  void arrive() {
    std::size_t from = path_.size() - 1;
    while (from > 0 && live_ != from && !(path_[from].moment.state && path_[from].moment.state->restorable)) {
      --from;
    }
    if (live_ != from) {
      player_.machine_.restore(from == 0 ? nullptr : path_[from].moment.state);
      // Where waits are real, that time has passed already.
      if (manner_.lead.count() > 0 && (skips_waits_ || player_.machine_.limits().unmoved_clock.empty())) {
        std::ignore = player_.machine_.perform(Elapse{manner_.lead, false});
      }
    }
    for (; from + 1 < path_.size(); ++from) {
      if (!is_void(moves_[from], path_[from].progress)) {
        std::ignore = mover_.make(moves_[from], path_[from].progress);
      }
    }
    live_ = from;
  }

  /// Effects happen one at a time, so a crash leaves exactly what the finished ones did.
  Attempt capture_moments(const Move& watched, Listing& listing) {
    std::map<Digest, Listing::Moment> distinct;
    const auto capture = [&](When when) {
      const Listing::Moment moment = player_.capture(when);
      return moment.key ? distinct.emplace(*moment.key, moment).first->second : moment;
    };
    Listing::Moment latest = here().progress.serving ? Listing::Moment{} : here().moment;
    return mover_.watch(watched, here().progress, [&](When when, const Effect& effect, std::size_t over) {
      if (when == When::kBefore) {
        latest = effect.after_mapping || !latest.key ? capture(when) : latest;
        return;
      }
      const Listing::Moment before = latest;
      const auto overlooks = [&](const Reduction& reduction) {
        return reduction.overlooks && reduction.overlooks(effect);
      };
      const bool changes = effect.op != Op::kSync && !effect.reads_only && !effect.session_only &&
                           std::ranges::none_of(*player_.reductions_, overlooks);
      const Listing::Moment torn = effect.can_be_torn() && changes ? capture(When::kDuring) : before;
      latest = changes || !latest.key ? capture(when) : latest;
      listing.moments.resize(over);
      listing.moments.back() = {before, effect.can_be_torn() ? torn : latest, latest};
    });
  }

  [[nodiscard]] bool is_void(const Move& move, const Progress& progress) const {
    if (move.kind == Move::Kind::kDeliver) {
      return scenario_.steps[move.step].rerun || scenario_.data->inputs().empty();
    }
    if (move.kind == Move::Kind::kStop) {
      return !progress.serving;
    }
    return progress.status == Status::kSucceeded && !move.again &&
           (move.kind == Move::Kind::kFinish || move.kind == Move::Kind::kInject);
  }

  [[nodiscard]] std::optional<Digest> key_of(const Move& move) const {
    if (!here().moment.key) {
      return std::nullopt;
    }
    const Digest own = player_.keyed_by_->key_move(player_.spec_, scenario_, move, here().progress.attempts + 1);
    return Hasher().add(*here().moment.key).add(own).digest();
  }

  [[nodiscard]] std::shared_ptr<const Listing> known_listing(const Move& watched) const {
    const std::optional<Digest> key = key_of(watched);
    const auto known = key ? player_.listings_.find(*key) : player_.listings_.end();
    return known == player_.listings_.end() ? nullptr : known->second;
  }

  std::optional<Position> recall(const Move& move, const Digest& key) {
    const std::size_t attempts = here().progress.attempts;
    if (const auto known = player_.results_.find(key); known != player_.results_.end()) {
      saved().runs += move.kind == Move::Kind::kInject || move.kind == Move::Kind::kFinish ? 1 : 0;
      return known->second;
    }
    if (move.kind != Move::Kind::kInject) {
      return std::nullopt;
    }
    const Injection& injection = scenario_.steps[move.step].injections[move.injection];
    if (at_point_of(injection.fault).nature != AtPoint::Nature::kCrash) {
      return std::nullopt;
    }
    std::shared_ptr<const Listing> listing = known_listing({.kind = Move::Kind::kFinish, .step = move.step});
    listing = manner_.captures && (!listing || listing->moments.empty()) ? list(move) : listing;
    const std::optional<std::size_t> event = listing ? event_at(*listing, injection) : std::nullopt;
    const Listing::Moment left = event ? listing->moment(*event, injection.points.front().when) : Listing::Moment{};
    if (!left.key) {
      return std::nullopt;
    }
    ++saved().runs;
    return Position{left, {.attempts = attempts + 1, .labels = {listing->events[*event].label}}};
  }

  Position next(const Move& move) {
    if (is_void(move, here().progress)) {
      live_ = live_ == path_.size() - 1 ? std::optional(path_.size()) : live_;
      const Status done = move.kind == Move::Kind::kInject ? Status::kUnreached : Status::kSucceeded;
      return {
          here().moment,
          {.status = move.kind == Move::Kind::kDeliver ? Status::kPending : done, .serving = here().progress.serving}};
    }
    // A day changes nothing in how the step stands, which no key holds.
    const std::optional<Digest> key = move.kind == Move::Kind::kNextDay ? std::nullopt : key_of(move);
    if (std::optional<Position> known = key ? recall(move, *key) : std::nullopt) {
      return *known;
    }
    arrive();
    Position position{.progress = mover_.make(move, here().progress)};
    live_ = path_.size();
    // A point that did not come may come next time.
    if (position.progress.status == Status::kUnreached) {
      return position;
    }
    if (reuses_ && position.progress.status != Status::kStuck) {
      position.moment = moment_after(position.progress, key);
    }
    if (key) {
      player_.results_[*key] = position;
    }
    return position;
  }

  Player& player_;
  const Scenario& scenario_;
  const Manner manner_;
  bool reuses_;
  Reductions::const_iterator waits_skipped_by_;
  bool skips_waits_;
  Mover mover_;
  std::vector<Move> moves_;
  Exposure exposure_;
  std::vector<Position> path_;
  std::vector<Attempt> attempts_;
  std::optional<std::size_t> live_;  ///< The position at which the machine really is, if it is on this path.
};

void Player::use(const std::shared_ptr<const Reductions>& reductions) {
  if (reductions == reductions_) {
    return;
  }
  reductions_ = reductions;
  forget();
  references_ = {};
  start_.reset();
  const auto keyer = std::ranges::find_if(*reductions_, [](const Reduction& one) { return bool(one.key_states); });
  keyed_by_ = keyer == reductions_->end() ? nullptr : &*keyer;
  state_key_ = keyed_by_ == nullptr ? nullptr : keyed_by_->key_states();
  for (auto part = parts_.begin(); state_key_ && part != parts_.end(); ++part) {
    update_key(*state_key_, part->second, *reductions_);
  }
}

void Player::forget() {
  results_.clear();
  listings_.clear();
  verdicts_.clear();
}

Listing::Moment Player::capture(When when) {
  std::optional<Capture> capture = machine_.capture(when);
  if (!capture) {
    return {};
  }
  for (const StatePart& part : capture->changes) {
    update_key(*state_key_, part, *reductions_);
    if (part.content) {
      parts_[part.name] = part;
    } else {
      parts_.erase(part.name);
    }
  }
  return {std::move(capture->state), state_key_->key()};
}

Listing::Moment Player::start() {
  if (!start_) {
    machine_.restore(nullptr);
    start_ = capture(When::kAfter);
  }
  return *start_;
}

std::shared_ptr<const Reading> Player::first_glimpse() {
  if (!first_glimpse_ && spec_.has_readers()) {
    machine_.restore(nullptr);
    first_glimpse_ = machine_.glimpse();
  }
  return first_glimpse_;
}

void Player::note(const Attempt& attempt) {
  if (attempt.move.program() == Program::kPipeline && attempt.move.kind != Move::Kind::kStop) {
    notes_.runs += attempt.endings[1].kind == Ending::Kind::kNotStarted ? 1 : 2;
  }
  notes_.refusals.insert(attempt.refusals.begin(), attempt.refusals.end());
  for (const Reduction& reduction : *reductions_) {
    if (reduction.starts_warm) {
      notes_.saved[reduction.name].starts += attempt.warm.made;
    }
    if (reduction.breach && !reduction.breach(attempt).empty()) {
      notes_.breaches.try_emplace(reduction.name, attempt);
    }
  }
}

void Player::note_warnings(const Reading& before, const Reading& now) {
  for (std::size_t index = 0; index < now.parts.size(); ++index) {
    const Snapshot& snapshot = now.parts[index].snapshot;
    notes_.warnings.insert(snapshot.warnings.begin(), snapshot.warnings.end());
    std::map<std::string, Digest> changed;
    std::ranges::set_symmetric_difference(before.parts[index].snapshot.not_compared, snapshot.not_compared,
                                          std::inserter(changed, changed.end()));
    for (const auto& [name, digest] : changed) {
      notes_.warnings.insert(
          fmt::format("a run changed {} in sink {}, which is not compared", name, now.parts[index].sink));
    }
  }
}

Outcome Player::run(const Scenario& scenario, const Manner& manner) {
  Walk walk(*this, scenario, manner);
  Outcome outcome = walk.advance(walk.moves().size());
  if (outcome.kind == Outcome::Kind::kPassed) {
    outcome.history.reading = walk.read();
  }
  return outcome;
}

std::shared_ptr<const Reading> Player::reference(const Scenario& clean) const {
  const auto* known = std::ranges::find(references_, digest_of(clean), &Reference::scenario);
  return known == references_.end() ? nullptr : known->reading;
}

void Player::adopt_reference(const Scenario& clean, std::shared_ptr<const Reading> reading) {
  Reference adopted{digest_of(clean), distinct_records(clean).size(), std::move(reading)};
  references_.at(adopted.records >= references_[0].records ? 0 : 1) = std::move(adopted);
}

Outcome Player::play(const Scenario& scenario, const Manner& manner) {
  const Scenario clean = reference_of(scenario);
  History expected{.reading = reference(clean)};
  if (!expected.reading) {
    Outcome outcome = run(clean, {.reduced = manner.reduced});
    if (!outcome.history.reading) {
      outcome.kind = Outcome::Kind::kNoReference;
      return outcome;
    }
    adopt_reference(clean, expected.reading = outcome.history.reading);
  }
  Walk walk(*this, scenario, manner);
  Outcome outcome = walk.advance(walk.moves().size());
  if (outcome.kind == Outcome::Kind::kUnreached) {
    return outcome;
  }
  const bool has_faults = !faults_of(scenario).empty();
  const std::optional<Digest> end =
      outcome.history.stuck.empty() && !walk.has_exposed() ? walk.here().moment.key : std::nullopt;
  const Digest key = Hasher()
                         .add(end.value_or(Digest{}))
                         .add(digest_of(clean))
                         .add(has_faults ? 1 : 0)
                         .add(outcome.history.evicted ? 1 : 0)
                         .digest();
  if (const auto known = verdicts_.find(key); end && known != verdicts_.end()) {
    outcome.differences = known->second;
  } else {
    if (outcome.history.stuck.empty()) {
      outcome.history.reading = walk.read();
      note_warnings(*expected.reading, *outcome.history.reading);
    }
    // With no fault there is nothing to compare, and only an assertion can be wrong.
    outcome.differences = verdicts_[key] = has_faults || !outcome.history.reading
                                               ? judge(outcome.history, expected)
                                               : outcome.history.reading->broken_assertions;
  }
  outcome.kind = outcome.differences.empty() ? Outcome::Kind::kPassed : Outcome::Kind::kFailed;
  return outcome;
}

std::shared_ptr<const Listing> Player::list(const Scenario& scenario, std::size_t step, const Manner& manner) {
  // Any injection serves to find the place of one more, since it is never made.
  const std::size_t made = scenario.steps[step].injections.size();
  const Scenario struck = with_injection(scenario, step, {});
  Walk walk(*this, struck, manner);
  const auto at = std::ranges::find_if(walk.moves(), [&](const Move& move) {
    return move.kind == Move::Kind::kInject && move.step == step && move.injection == made;
  });
  if (at == walk.moves().end() || walk.advance(at - walk.moves().begin()).kind != Outcome::Kind::kPassed ||
      walk.here().progress.status == Status::kSucceeded) {
    return nullptr;
  }
  return walk.list(*at);
}

}  // namespace samesink
