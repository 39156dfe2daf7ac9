// Trials that are written down: scenario files, and the previous check's findings.

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "harness/engine/search/search.h"
#include "scenarios/faults/fault_type.h"
#include "scenarios/footprint.h"

namespace samesink {
namespace {

constexpr std::size_t kLabelsShown = 15;

struct Place {
  std::size_t step = 0;
  std::size_t injection = 0;
  std::size_t point = 0;
};

/// Of every point, in the order in which a trial comes to them.
std::vector<Place> places_in(const Scenario& scenario) {
  std::vector<Place> places;
  for (std::size_t step = 0; step < scenario.steps.size(); ++step) {
    const std::vector<Injection>& injections = scenario.steps[step].injections;
    for (std::size_t injection = 0; injection < injections.size(); ++injection) {
      for (std::size_t point = 0; point < injections[injection].points.size(); ++point) {
        places.push_back({step, injection, point});
      }
    }
  }
  return places;
}

Point& point_at(Scenario& scenario, const Place& place) {
  return scenario.steps[place.step].injections[place.injection].points[place.point];
}

Note explain_miss(Scenario scenario, const Place& place, const Outcome& outcome) {
  const Fault fault = scenario.steps[place.step].injections[place.injection].fault;
  const Point& point = point_at(scenario, place);
  std::vector<std::string> seen;
  const std::vector<Event> events = outcome.attempt ? outcome.attempt->events : std::vector<Event>{};
  Footprint changed;
  std::ranges::for_each(events, [&](const Event& event) { changed.add(event.effect); });
  for (const Event& event : events) {
    const std::string line = "  " + event.effect.label;
    const Effect& effect = event.effect;
    const bool is_noise =
        effect.is_bookkeeping() || (effect.op >= Op::kRead && !changed.conflicts_with(effect)) || effect.path == ".";
    if (event.fate == Event::Fate::kDone && !is_noise && static_cast<std::size_t>(event.run) == place.point % 2 &&
        can_strike(fault, event.effect) && std::ranges::count(seen, line) == 0) {
      seen.push_back(line);
    }
  }
  if (seen.size() > kLabelsShown) {
    seen.resize(kLabelsShown);
    seen.emplace_back("  and more: see `samesink trace`");
  }
  return {fmt::format("step {} never came to `{}`{}", place.step + 1, point.glob,
                      point.nth > 1 ? fmt::format(" {} times", point.nth) : ""),
          seen.empty() ? fmt::format("it did nothing that {} could strike", name_of(fault))
                       : "it saw:\n" + join(seen, "\n")};
}

/// The fix has moved a saved finding's point, so every point of that fault in that step is tried instead.
void try_moved_point(Search& search, Trial trial, const Place& place) {
  std::vector<Injection>& injections = trial.scenario.steps[place.step].injections;
  const Fault fault = injections[place.injection].fault;
  injections.resize(place.injection);
  for (std::size_t later = place.step + 1; later < trial.scenario.steps.size(); ++later) {
    trial.scenario.steps[later].injections.clear();
  }
  search.results.accounts[trial.account].tally.coverage =
      fmt::format("its point is gone, so every point of {} in step {}", name_of(fault), place.step + 1);
  search.try_later(trial);
  plan_points(search, trial, place.step, fault);
}

/// Counts through every match of the points that have no `nth`, like an odometer.
class Script : public std::enable_shared_from_this<Script> {
 public:
  Script(Search& search, Trial trial, bool saved)
      : search_(search), trial_(std::move(trial)), saved_(saved), places_(places_in(trial_.scenario)) {
    for (std::size_t index = 0; index < places_.size(); ++index) {
      if (nth_at(index) == 0) {
        open_.push_back(index);
        nth_at(index) = 1;
      }
    }
  }

  void try_next() {
    search_.plan_later(trial_.account, trial_.rank, Tier::kCore,
                       [self = shared_from_this()](Player& player, Job& job) -> Job::Then {
                         return [self, outcome = Search::play(player, job, self->trial_)] { self->enter(outcome); };
                       });
  }

 private:
  std::size_t& nth_at(std::size_t place) { return point_at(trial_.scenario, places_[place]).nth; }

  void enter(const Outcome& outcome) {
    Account& account = search_.results.accounts[trial_.account];
    const std::size_t reached = outcome.labels.size();
    if (outcome.kind != Outcome::Kind::kUnreached) {
      account.owed += trial_.share;
      search_.record(trial_, outcome);
    } else if (saved_) {
      try_moved_point(search_, trial_, places_[reached]);
      return;
    } else if (miss_.text.empty()) {
      miss_ = explain_miss(trial_.scenario, places_[reached], outcome);
    }
    const auto turned = std::ranges::lower_bound(open_, reached);
    if (turned == open_.begin()) {
      account.obstacle = account.tally.trials == 0 ? miss_ : Note{};
      return;
    }
    ++nth_at(*(turned - 1));
    std::for_each(turned, open_.end(), [&](std::size_t place) { nth_at(place) = 1; });
    ++trial_.rank.back();
    try_next();
  }

  Search& search_;
  Trial trial_;
  const bool saved_;
  const std::vector<Place> places_;
  std::vector<std::size_t> open_;
  Note miss_;
};

/// The same scenario over today's records, if the ones that it carries are still among them.
std::optional<Scenario> rebased(Scenario scenario, const std::shared_ptr<const Dataset>& today) {
  const Dataset& then = *scenario.data;
  for (Step& step : scenario.steps) {
    for (RecordId& id : step.records) {
      const std::size_t input = then.input_of(id);
      const std::optional<RecordId> same = today->find(input, then.record(id).position);
      if (!same || today->record(*same).batch != then.record(id).batch ||
          today->inputs()[input].text(today->record(*same)) != then.inputs()[input].text(then.record(id))) {
        return std::nullopt;
      }
      id = *same;
    }
  }
  scenario.data = today;
  return scenario;
}

}  // namespace

void plan_scenario(Search& search, std::size_t number) {
  const auto& [name, file] = search.options.scenarios[number];
  if (search.is_ours({0, number})) {
    std::make_shared<Script>(search, Trial{name, file.scenario, {0, number, 0}, Share(Tier::kCore)}, file.saved)
        ->try_next();
  } else {
    search.results.accounts[name].elsewhere = true;
  }
}

void plan_earlier_findings(Search& search) {
  const std::vector<Fault>& chosen = search.options.faults;
  const auto is_chosen = [&](Fault fault) { return std::ranges::count(chosen, fault) > 0; };
  const auto mixer = std::ranges::find_if(
      chosen, [](Fault fault) { return type_of(fault).builds_on && type_of(fault).builds_on->mixes; });
  std::uint64_t number = 0;
  for (const ScenarioFile& file : search.options.earlier_findings) {
    std::optional<Scenario> scenario = rebased(file.scenario, search.clean.data);
    if (!scenario || file.faults.empty() || (file.faults.size() > 1 && mixer == chosen.end()) ||
        !std::ranges::all_of(file.faults, is_chosen) || !is_fair(*scenario, search.spec.fairness)) {
      continue;
    }
    const Fault account = file.faults.size() == 1 ? file.faults[0] : *mixer;
    // It is tried first but ranked last, so that a search that finds it again tells it as it would have anyway.
    const Trial trial{name_of(account), std::move(*scenario),
                      extended(rank_of(account), {kRankOfEarlierFinding, number++})};
    search.add({trial.account, rank_of(account), Tier::kCore, [trial](Player& player, Job& job) -> Job::Then {
                  if (const Outcome outcome = player.play(trial.scenario, {}); outcome.kind == Outcome::Kind::kFailed) {
                    job.failures.emplace_back(trial, outcome);
                  }
                  return [] {};
                }});
  }
}

}  // namespace samesink
