#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "adapters/base/text.h"
#include "adapters/os/log.h"
#include "harness/search/conflict.h"
#include "harness/search/search.h"
#include "harness/trial/striker.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLabelsShown = 15;

struct Place {
  std::size_t step = 0;
  std::size_t strike = 0;
  std::size_t point = 0;
};

/// Of every point, in the order in which a trial comes to them.
std::vector<Place> places_in(const Scenario& scenario) {
  std::vector<Place> places;
  for (std::size_t step = 0; step < scenario.steps.size(); ++step) {
    const std::vector<Injection>& injections = scenario.steps[step].injections;
    for (std::size_t strike = 0; strike < injections.size(); ++strike) {
      for (std::size_t point = 0; point < injections[strike].points.size(); ++point) {
        places.push_back({step, strike, point});
      }
    }
  }
  return places;
}

Point& point_at(Scenario& scenario, const Place& place) {
  return scenario.steps[place.step].injections[place.strike].points[place.point];
}

Note explain_miss(const Search& search, Scenario scenario, const Place& place, const Outcome& outcome) {
  const Fault fault = scenario.steps[place.step].injections[place.strike].fault;
  const Point& point = point_at(scenario, place);
  std::vector<std::string> seen;
  const std::vector<Event> events = outcome.performance ? outcome.performance->events : std::vector<Event>{};
  Footprint changed;
  std::ranges::for_each(events, [&](const Event& event) { changed.add(event.effect); });
  for (const Event& event : events) {
    const std::string line = "  " + event.effect.label;
    const Effect& effect = event.effect;
    const bool is_noise =
        effect.is_bookkeeping() || (effect.op >= Op::kRead && !changed.conflicts_with(effect)) || effect.path == ".";
    if (event.fate == Event::Fate::kDone && !is_noise && static_cast<std::size_t>(event.run) == place.point % 2 &&
        can_strike(fault, event.effect, search.setting.spec) && std::ranges::count(seen, line) == 0) {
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
void try_moved_point(Search& search, Player& player, Trial trial, const Place& place) {
  std::vector<Injection>& injections = trial.scenario.steps[place.step].injections;
  const Fault fault = injections[place.strike].fault;
  injections.resize(place.strike);
  for (std::size_t later = place.step + 1; later < trial.scenario.steps.size(); ++later) {
    trial.scenario.steps[later].injections.clear();
  }
  search.ledger.amend(trial.account, [&](FaultResult& result) {
    result.coverage = fmt::format("its point is gone, so every point of {} in step {}", name_of(fault), place.step + 1);
  });
  search.try_if_reached(player, trial);
  if (player.survey(trial.scenario, place.step, sight_for(fault), search.manner())) {
    trial.rank = extended(trial.rank, {0});
    try_every_point(search, player, trial, place.step, fault);
  }
}

/// Counts through every match of the points that have no `nth`, like an odometer.
void try_scripted(Search& search, Player& player, Trial trial, bool saved) {
  const std::vector<Place> places = places_in(trial.scenario);
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (std::size_t& nth = point_at(trial.scenario, places[index]).nth; nth == 0) {
      open.push_back(index);
      nth = 1;
    }
  }
  std::optional<Note> miss;
  for (trial.rank.push_back(0); !search.crew.should_stop(); ++trial.rank.back()) {
    const Outcome outcome = search.try_if_reached(player, trial);
    const bool missed = outcome.kind == Outcome::Kind::kUnreached;
    if (missed && saved) {
      try_moved_point(search, player, trial, places[outcome.labels.size()]);
      return;
    }
    if (missed && !miss) {
      miss = explain_miss(search, trial.scenario, places[outcome.labels.size()], outcome);
    }
    const auto turned = std::ranges::lower_bound(open, outcome.labels.size());
    if (turned == open.begin()) {
      search.ledger.amend(trial.account, [&](FaultResult& result) {
        if (result.trials == 0) {
          result.verdict = Verdict::kInconclusive;
          result.reason = *miss;
        }
      });
      return;
    }
    ++point_at(trial.scenario, places[*(turned - 1)]).nth;
    std::for_each(turned, open.end(), [&](std::size_t index) { point_at(trial.scenario, places[index]).nth = 1; });
  }
  search.ledger.leave_untried(trial.account, 1);
}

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

void plan_scenario(Search& search, const std::string& name, std::size_t number, const ScenarioFile& file) {
  const Trial trial{name, file.scenario, {0, number, 0, 0}};
  if (search.is_in_shard(trial.rank)) {
    search.plan_later(
        name, [&search, trial, saved = file.saved](Player& player) { try_scripted(search, player, trial, saved); });
  }
}

void plan_earlier_findings(Search& search, const std::vector<Fault>& chosen) {
  std::error_code none;
  std::uint64_t number = 0;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(search.options.out / "findings", none), {})) {
    std::optional<Scenario> scenario;
    std::vector<Fault> faults;
    try {
      ScenarioFile file = read_scenario(TomlTable::load(path), search.setting.data);
      scenario = rebased(std::move(file.scenario), search.setting.data);
      faults = file.faults;
    } catch (const UserError& error) {
      log::info("not trying {}: {}", path.string(), error.what());
    }
    const auto is_chosen = [&](Fault fault) { return std::ranges::count(chosen, fault) > 0; };
    const Fault account = faults.size() == 1 ? faults[0] : Fault::kCombined;
    if (!scenario || faults.empty() || !is_chosen(account) || !std::ranges::all_of(faults, is_chosen) ||
        !is_fair(*scenario, search.setting.spec.fairness)) {
      continue;
    }
    // Ranked last, so that a search that finds it again tells it as it would have anyway.
    const Trial trial{name_of(account), std::move(*scenario), extended(rank_of(account), {UINT32_MAX, number++})};
    search.crew.add({.group = trial.account,
                     .work =
                         [&search, trial](Player& player) {
                           if (const Outcome outcome = player.play(trial.scenario, search.manner());
                               outcome.kind == Outcome::Kind::kFailed) {
                             search.ledger.suspect(trial, outcome);
                           }
                         },
                     .urgent = true});
  }
}

}  // namespace samesink
