#include "harness/trial/surveyor.h"

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"

namespace samesink {

std::optional<std::pair<std::string, StatePtr>> Survey::find(const Point& point) const {
  std::size_t matched = 0;
  for (const Sighting& sighting : sightings) {
    if (glob_matches(point.glob, sighting.effect.label) && ++matched == point.nth) {
      const bool torn = point.when == When::kDuring && sighting.effect.can_be_torn();
      const StatePtr& whole = point.when == When::kBefore ? sighting.before : sighting.after;
      return std::pair(sighting.effect.label, torn ? sighting.during : whole);
    }
  }
  return std::nullopt;
}

Surveyor::Surveyor(Lane& lane, Sight sight, StatePtr from)
    : lane_(lane), sight_(sight), captures_(from != nullptr), latest_(std::move(from)) {}

StatePtr Surveyor::capture() {
  const StatePtr state = captures_ && waiting_ == 0 ? lane_.capture(true) : nullptr;
  return state ? distinct_.emplace(state->fingerprint, state).first->second : nullptr;
}

bool Surveyor::maps_plain_file() const {
  return std::ranges::any_of(lane_.workspace().mapped(), [&](const std::string& path) {
    const std::string name = lane_.layout().name_of(path);
    return std::ranges::none_of(lane_.setting().spec.sinks,
                                [&](const auto& sink) { return sink->owns(name) && name.ends_with("-shm"); });
  });
}

bool Surveyor::may_change(const Call& call) const {
  const Effect& effect = call.effect;
  if (effect.op == Op::kSync || effect.reads_only || effect.session_only) {
    return false;
  }
  Recovery* recovery = lane_.setting().sensitivities.database_bytes ? nullptr : lane_.recovery_for(effect);
  if (recovery == nullptr) {
    return true;
  }
  // Whether a database is there, and whether it is empty, count beside its rows.
  const auto main = latest_->files.find(lane_.layout().work() + "/" + recovery->files().front());
  const bool is_filled = main != latest_->files.end() && main->second->content.size() > 0;
  return recovery->may_change(effect) || (effect.path == recovery->files().front() && !is_filled);
}

Order Surveyor::before(int /*run*/, const Call& call) {
  if (call.effect.is_look()) {
    return {};
  }
  if (maps_plain_file()) {
    starts_afresh_ = true;
    latest_ = capture();
  }
  if (captures_ && call.effect.can_be_torn()) {
    tear_.emplace(call);
  }
  return {};
}

Order Surveyor::after(int /*run*/, const Call& call) {
  Survey::Sighting& sighting =
      survey_.sightings.emplace_back(Survey::Sighting{.effect = call.effect, .synced = call.synced});
  if (call.effect.is_look()) {
    return {};
  }
  sighting.starts_afresh = std::exchange(starts_afresh_, false);
  sighting.before = sighting.during = latest_;
  if (captures_ && (!latest_ || may_change(call))) {
    if (call.effect.can_be_torn()) {
      tear_->apply(call.effect.size);
      sighting.during = capture();
      tear_->revert();
      lane_.workspace().note(call);
    }
    latest_ = capture();
  }
  sighting.after = latest_;
  return {};
}

Survey Surveyor::finish(const Performance& performance) {
  Survey survey;
  auto next = survey_.sightings.begin();
  for (const Event& event : performance.events) {
    if (event.fate == Event::Fate::kImplied) {
      survey.sightings.push_back({.effect = event.effect, .implied = true});
      survey.sightings.back().effect.internal = true;
    } else if (event.fate == Event::Fate::kDone) {
      survey.sightings.push_back(std::move(*next++));
      survey.sightings.back().effect.internal = event.effect.internal;
    }
  }
  return survey;
}

}  // namespace samesink
