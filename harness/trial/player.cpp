#include "harness/trial/player.h"

#include <algorithm>
#include <span>
#include <utility>

namespace samesink {

namespace {

using Status = Progress::Status;

/// The verdict on a trial that got through.
std::vector<Difference> judge(const std::vector<Fault>& faults, const Observation& clean, const Observation& now) {
  return faults.empty() ? now.broken_assertions : compare(clean, now, std::ranges::count(faults, Fault::kEvict) > 0);
}

}  // namespace

/// One trial's way through the graph. `path_[i]` is the position before move i.
class Player::Walk {
 public:
  Walk(Player& player, const Scenario& scenario, const Manner& manner)
      : player_(player),
        lane_(player.lane_),
        scenario_(scenario),
        manner_(manner),
        reuses_(manner.reuse != Reuse::kNothing && player.can_reuse() && !has_power_loss(scenario)),
        mover_(lane_, scenario, manner.options),
        moves_(moves_of(scenario, lane_.setting().spec)),
        path_{{lane_.start(), {}}} {
    if (Blob::memory_is_full()) {
      player.forget();
    }
  }

  [[nodiscard]] const std::vector<Move>& moves() const { return moves_; }
  [[nodiscard]] const Position& here() const { return path_.back(); }
  [[nodiscard]] bool reuses() const { return reuses_; }

  /// Goes on until `count` moves are made, or the trial ends early.
  Outcome advance(std::size_t count) {
    Outcome outcome;
    while (path_.size() <= count) {
      const Move& move = moves_[path_.size() - 1];
      path_.push_back(next(move));
      const Progress& progress = here().progress;
      outcome.labels.insert(outcome.labels.end(), progress.labels.begin(), progress.labels.end());
      outcome.last_step = move.step;
      if (progress.performance && (!outcome.performance || progress.status != Status::kStuck)) {
        outcome.performance = progress.performance;
      }
      if (progress.status == Status::kStuck) {
        outcome.kind = Outcome::Kind::kFailed;
        outcome.differences = {{.symptom = Symptom::kStuck, .note = progress.trouble}};
        break;
      }
      if (progress.status == Status::kUnreached) {
        outcome.kind = Outcome::Kind::kUnreached;
        break;
      }
      if (move.kind == Move::Kind::kInject && manner_.stops_after_fault) {
        break;
      }
    }
    return outcome;
  }

  /// Brings the lane to the present position.
  void arrive() {
    if (live_ == path_.size() - 1) {
      return;
    }
    std::size_t from = path_.size() - 1;
    while (from > 0 && live_ != from && !(path_[from].state && path_[from].state->restorable)) {
      --from;
    }
    if (live_ != from) {
      lane_.restore(path_[from].state);
    }
    for (; from + 1 < path_.size(); ++from) {
      if (!is_void(moves_[from], path_[from].progress)) {
        std::ignore = mover_.make(moves_[from], path_[from].progress);
      }
    }
    live_ = from;
  }

  std::shared_ptr<const Survey> survey(const Move& at, Sight sight) {
    const Move watched{.kind = Move::Kind::kFinish, .step = at.step, .a_day_later = at.a_day_later};
    const std::optional<Digest> key = key_of(watched);
    const Digest survey_key = Hasher().add(key.value_or(Digest{})).add(static_cast<std::uint64_t>(sight)).digest();
    if (const auto known = player_.surveys_.find(survey_key); key && known != player_.surveys_.end()) {
      return known->second;
    }
    if (at.kind == Move::Kind::kInject && (!key || manner_.reuse != Reuse::kAllAndSurveys)) {
      return nullptr;
    }
    arrive();
    live_.reset();
    Surveyor surveyor(lane_, sight, key && sight == Sight::kEffects ? here().state : nullptr);
    const Performance performance = mover_.watch(watched, here().progress, surveyor);
    auto survey = std::make_shared<const Survey>(surveyor.finish(performance));
    if (key) {
      player_.surveys_[survey_key] = survey;
      if (lane_.succeeded(performance.endings[0])) {
        const Progress progress{.status = Status::kSucceeded, .attempts = here().progress.attempts + 1};
        player_.results_.try_emplace(*key, Position{lane_.capture(false), progress});
      }
    }
    return survey;
  }

 private:
  [[nodiscard]] bool is_void(const Move& move, const Progress& progress) const {
    return (move.kind == Move::Kind::kDeliver && scenario_.steps[move.step].rerun) ||
           (progress.status == Status::kSucceeded &&
            (move.kind == Move::Kind::kFinish || move.kind == Move::Kind::kInject));
  }

  [[nodiscard]] std::optional<Digest> key_of(const Move& move) const {
    if (!reuses_ || !here().state) {
      return std::nullopt;
    }
    return Hasher().add(here().state->fingerprint).add(mover_.digest_of(move, here().progress)).digest();
  }

  std::optional<Position> recall(const Move& move, const Digest& key) {
    if (const auto known = player_.results_.find(key); known != player_.results_.end()) {
      Position position = known->second;
      position.progress.attempts =
          move.kind == Move::Kind::kInject ? here().progress.attempts + 1 : position.progress.attempts;
      return position;
    }
    const Injection* strike =
        move.kind == Move::Kind::kInject ? &scenario_.steps[move.step].injections[move.strike] : nullptr;
    const auto seen = strike != nullptr && strike->fault == Fault::kKill ? survey(move, Sight::kEffects) : nullptr;
    if (const auto point = seen ? seen->find(strike->points[0]) : std::nullopt; point && point->second) {
      return Position{point->second, {.attempts = here().progress.attempts + 1, .labels = {point->first}}};
    }
    return std::nullopt;
  }

  Position next(const Move& move) {
    const bool was_live = live_ == path_.size() - 1;
    if (is_void(move, here().progress)) {
      live_ = was_live ? std::optional(path_.size()) : live_;
      const Status done = move.kind == Move::Kind::kInject ? Status::kUnreached : Status::kSucceeded;
      return {here().state, {.status = move.kind == Move::Kind::kDeliver ? Status::kPending : done}};
    }
    const std::optional<Digest> key = key_of(move);
    const bool is_fault =
        move.kind == Move::Kind::kInject || (move.kind == Move::Kind::kFinish && here().progress.attempts > 0);
    const bool audited = is_fault && manner_.reuse == Reuse::kAllButFaults;
    if (std::optional<Position> known = key && !audited ? recall(move, *key) : std::nullopt) {
      return *known;
    }
    arrive();
    Position position{.progress = mover_.make(move, here().progress)};
    live_ = path_.size();
    if (reuses_ && position.progress.status != Status::kStuck && position.progress.status != Status::kUnreached) {
      position.state = lane_.capture(false);
    }
    if (key && !audited) {
      player_.results_[*key] = position;
    }
    return position;
  }

  Player& player_;
  Lane& lane_;
  const Scenario& scenario_;
  const Manner& manner_;
  bool reuses_;
  Mover mover_;
  std::vector<Move> moves_;
  std::vector<Position> path_;
  std::optional<std::size_t> live_;  ///< The position at which the lane really is, if it is on this path.
};

bool Player::can_reuse() const {
  const Spec& spec = lane_.setting().spec;
  return !spec.any_sink(&SinkType::Traits::external) && spec.workspace.connect.empty();
}

Outcome Player::run(const Scenario& scenario, const Manner& manner, std::shared_ptr<const Observation>& observed) {
  Walk walk(*this, scenario, manner);
  Outcome outcome = walk.advance(walk.moves().size());
  if (outcome.kind == Outcome::Kind::kPassed) {
    walk.arrive();
    observed = std::make_shared<const Observation>(lane_.observe());
  }
  return outcome;
}

void Player::adopt_reference(const Scenario& clean, std::shared_ptr<const Observation> observed) {
  const bool whole = clean.data == lane_.setting().data && distinct_records(clean).size() == clean.data->size();
  references_.at(whole ? 0 : 1) = {digest_of(clean), std::move(observed)};
}

std::shared_ptr<const Observation> Player::reference_for(const Scenario& clean, const Digest& key, const Manner& manner,
                                                         Outcome& failure) {
  for (const auto& [digest, observed] : references_) {
    if (observed && digest == key) {
      return observed;
    }
  }
  std::shared_ptr<const Observation> observed;
  failure =
      run(clean, {.reuse = manner.reuse, .options = {.paced = manner.options.paced, .impatient = true}}, observed);
  failure.kind = Outcome::Kind::kNoReference;
  adopt_reference(clean, observed);
  return observed;
}

Outcome Player::play(const Scenario& scenario, const Manner& manner) {
  Outcome failure;
  const Scenario reference = reference_of(scenario);
  const Digest reference_key = digest_of(reference);
  const std::shared_ptr<const Observation> clean = reference_for(reference, reference_key, manner, failure);
  if (!clean) {
    return failure;
  }
  Walk walk(*this, scenario, manner);
  Outcome outcome = walk.advance(walk.moves().size());
  if (outcome.kind != Outcome::Kind::kPassed) {
    return outcome;
  }
  const StatePtr end = walk.reuses() ? walk.here().state : nullptr;
  const std::vector<Fault> faults = faults_of(scenario);
  const Digest key = Hasher()
                         .add(end ? end->fingerprint : Digest{})
                         .add(reference_key)
                         .add(faults.empty() ? 2 : std::ranges::count(faults, Fault::kEvict))
                         .digest();
  if (const auto known = verdicts_.find(key); end && known != verdicts_.end()) {
    outcome.differences = known->second;
  } else {
    walk.arrive();
    outcome.differences = verdicts_[key] = judge(faults, *clean, lane_.observe());
  }
  outcome.kind = outcome.differences.empty() ? Outcome::Kind::kPassed : Outcome::Kind::kFailed;
  return outcome;
}

std::shared_ptr<const Survey> Player::survey(const Scenario& scenario, std::size_t step, Sight sight,
                                             const Manner& manner) {
  Walk walk(*this, scenario, manner);
  const auto finish = std::ranges::find_if(
      walk.moves(), [&](const Move& move) { return move.kind == Move::Kind::kFinish && move.step == step; });
  if (finish == walk.moves().end() || walk.advance(finish - walk.moves().begin()).kind != Outcome::Kind::kPassed ||
      walk.here().progress.status == Status::kSucceeded) {
    return nullptr;
  }
  // It stands for the attempt that one more strike would meet, and a step's own day passes only after its first strike.
  Move watched = *finish;
  if (scenario.steps[step].injections.empty()) {
    watched.a_day_later = std::ranges::any_of(std::span(scenario.steps).first(step), &Step::clock);
  }
  return walk.survey(watched, sight);
}

void Player::forget() {
  results_.clear();
  surveys_.clear();
  verdicts_.clear();
}

}  // namespace samesink
