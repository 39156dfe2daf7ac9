// A move is a function of the state before it. So a shared start runs once, one watched run stands for all its kills,
// and a trial that comes to a known state runs no further.
//
// That is sound while runs touch only what is captured, and the key holds all that they look at. It holds every part's
// content, the order in which the parts last changed, folders included, and all that a run is told without a call.
// Times themselves never recur, so only their order counts. One pair is left out of that order: a database's file and
// the folder that holds it, which its journal makes change places in every transaction.

#include <fmt/core.h>

#include <map>
#include <set>
#include <span>

#include "harness/engine/reductions/reduction.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

/// Takes `part` out of a sum of digests.
Digest negated(const Digest& part) { return {0 - part.high, 0 - part.low}; }

/// A digest of names in the order of their times, kept as a sum over neighbours so that a change costs little.
class TimeOrder {
 public:
  using Item = std::pair<std::int64_t, std::string>;

  void add(const Item& item) { sum_ += contribution_of(items_.insert(item).first); }

  void remove(const Item& item) {
    const auto place = items_.find(item);
    sum_ += negated(contribution_of(place));
    items_.erase(place);
  }

  [[nodiscard]] const Digest& digest() const { return sum_; }

 private:
  static Digest pair_of(const Item* older, const Item* newer) {
    if (older == nullptr || newer == nullptr) {
      return {};
    }
    return Hasher().add(older->second).add(newer->second).add(older->first == newer->first ? 1 : 0).digest();
  }

  [[nodiscard]] Digest contribution_of(std::set<Item>::const_iterator place) const {
    const Item* older = place == items_.begin() ? nullptr : &*std::prev(place);
    const Item* newer = std::next(place) == items_.end() ? nullptr : &*std::next(place);
    Digest sum = pair_of(older, &*place);
    sum += pair_of(&*place, newer);
    sum += negated(pair_of(older, newer));
    return sum;
  }

  std::set<Item> items_;
  Digest sum_;
};

class ContentAndOrder : public StateKey {
 public:
  void update(const StatePart& part) override {
    if (const auto known = parts_.find(part.name); known != parts_.end()) {
      contents_ += negated(digest_of(known->second));
      in_orders(known->second, &TimeOrder::remove);
      parts_.erase(known);
    }
    if (part.content) {
      contents_ += digest_of(part);
      in_orders(part, &TimeOrder::add);
      parts_.emplace(part.name, part);
    }
  }

  [[nodiscard]] Digest key() const override {
    return Hasher().add(contents_).add(without_databases_.digest()).add(without_their_folders_.digest()).digest();
  }

 private:
  static Digest digest_of(const StatePart& part) { return Hasher().add(part.name).add(*part.content).digest(); }

  void in_orders(const StatePart& part, void (TimeOrder::*change)(const TimeOrder::Item&)) {
    if (part.time && part.role != StatePart::Role::kDatabase) {
      (without_databases_.*change)({*part.time, part.name});
    }
    if (part.time && part.role != StatePart::Role::kDatabaseFolder) {
      (without_their_folders_.*change)({*part.time, part.name});
    }
  }

  std::map<std::string, StatePart> parts_;
  Digest contents_;
  TimeOrder without_databases_;
  TimeOrder without_their_folders_;
};

void add_delivery(Hasher& hasher, const Spec& spec, const Scenario& scenario, std::size_t step) {
  hasher.add(scenario.data->digest()).add(scenario.steps[step].batch);
  // A log or a snapshot is written whole, whatever a run has done to it.
  const bool has_earlier = spec.any_source(SourceMode::kLog) || spec.any_source(SourceMode::kSnapshot);
  hasher.add(has_earlier ? first_step_in_log(scenario, step) : 0);
  for (std::size_t index = has_earlier ? 0 : step; index <= step; ++index) {
    const RecordIds& records = scenario.steps[index].records;
    hasher.add(digest_of({reinterpret_cast<const char*>(records.data()), records.size() * sizeof(RecordId)}));
  }
}

void add_variables(Hasher& hasher, const Scenario& scenario, std::size_t step) {
  const Step& delivered = delivering_step(scenario, step);
  hasher.add(delivered.batch).add(scenario.data->label(delivered.batch, delivered.records));
}

Digest key_of_move(const Spec& spec, const Scenario& scenario, const Move& move, std::size_t attempt) {
  Hasher hasher;
  hasher.add(static_cast<std::uint64_t>(move.kind)).add(static_cast<std::uint64_t>(move.disturbance));
  hasher.add(static_cast<std::uint64_t>(move.cut)).add(move.again ? 1 : 0);
  if (move.kind == Move::Kind::kDeliver) {
    add_delivery(hasher.add(static_cast<std::uint64_t>(move.part)), spec, scenario, move.step);
  }
  if (move.kind == Move::Kind::kInject || move.kind == Move::Kind::kFinish || move.kind == Move::Kind::kBeside ||
      move.kind == Move::Kind::kTry) {
    add_variables(hasher.add(attempt), scenario, move.step);
  }
  if (move.kind == Move::Kind::kInject) {
    const std::span rest = std::span(scenario.steps[move.step].injections).subspan(move.injection);
    const Injection& injection = rest.front();
    const std::span own = rest.first(rest.size() > 1 && rest[1].joins ? 2 : 1);
    hasher.add(digest_of(Scenario{scenario.data, {Step{.injections = {own.begin(), own.end()}}}}));
    if (brings_next_delivery(injection.fault)) {
      add_delivery(hasher, spec, scenario, move.step + 1);
      add_variables(hasher, scenario, move.step + 1);
    }
  }
  return hasher.digest();
}

PointKeys states_left(const Points& points) {
  PointKeys keys;
  for (const Candidate& candidate : points.candidates) {
    const bool crashes = at_point_of(candidate.injection.fault).nature == AtPoint::Nature::kCrash;
    keys.push_back(crashes ? points.listing.moment(candidate.event, candidate.when()).key : std::nullopt);
  }
  return keys;
}

std::string leaves_the_state(const Attempt& attempt) {
  return attempt.uncaptured.empty()
             ? ""
             : fmt::format("a run changed {}, which is not restored", *attempt.uncaptured.begin());
}

}  // namespace

Reduction same_state_reduction() {
  return {.name = "same-state",
          .key_states = [] { return std::make_unique<ContentAndOrder>(); },
          .key_move = key_of_move,
          .key_points = states_left,
          .breach = leaves_the_state};
}

}  // namespace samesink
