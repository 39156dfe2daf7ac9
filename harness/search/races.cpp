// Races are searched by their forced switches. A first switch is tried before each event of run A, except where it
// could only repeat the previous trial: if everything that A does between two places commutes with everything that
// run B did in that trial, moving the switch changes nothing. That one rule skips private files, the inside of a held
// lock and effects that commute. Second switches come from what B was seen to do, under the same rule.
// Without pruning, every first switch is tried.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/search/conflict.h"
#include "harness/search/search.h"
#include "scenarios/draw.h"

namespace samesink {
namespace {

// First switches are tried in order within a stretch, and stretches are shared out among workers and shards.
constexpr std::size_t kStretch = 32;

struct Stretch {
  Fault fault = Fault::kConcurrent;
  std::size_t step = 0;
  std::shared_ptr<const Survey> survey;
  std::vector<Candidate> candidates;
  Rank rank;
  std::size_t quota = 0;  ///< Of schedules with two switches.
};

struct SecondSwitch {
  Trial trial;
  bool behind_lock = false;  ///< Run B had to wait for A, so A is inside something that it guards.
};

/// What run B did from the first switch until it ended or had to wait.
std::vector<Event> second_runs_turn(const Performance& race) {
  const auto first = std::ranges::find(race.events, 1, &Event::run);
  return {first, std::find_if(first, race.events.end(),
                              [](const Event& event) { return event.run == 0 || event.mark == kWaits; })};
}

bool met_a_lock(const std::vector<Event>& turn) {
  return std::ranges::count(turn, Event::Fate::kContended, &Event::fate) > 0;
}

/// A wait with no lock behind it is only a guess, so then all that B did counts as done in its turn.
Footprint footprint_of_second(const Performance& race, const std::vector<Event>& turn) {
  Footprint footprint;
  for (const Event& event : met_a_lock(turn) ? turn : race.events) {
    if (event.run == 1 && event.mark != kWaits) {
      footprint.add(event.effect);
    }
  }
  return footprint;
}

class StretchSearch {
 public:
  StretchSearch(Search& search, Player& player, const Stretch& stretch)
      : search_(search), player_(player), stretch_(stretch), account_(name_of(stretch.fault)) {
    std::ranges::for_each(stretch.survey->sightings, [&](const auto& sighting) { whole_run_.add(sighting.effect); });
  }

  void run() {
    const std::vector<Candidate>& candidates = stretch_.candidates;
    for (std::size_t index = 0, next = 0; index < candidates.size(); index = search_.options.prune ? next : index + 1) {
      if (search_.crew.should_stop()) {
        search_.ledger.leave_untried(account_, candidates.size() - index);
        return;
      }
      // One that pruning would skip adds no second switches, since repeats would thin their sample.
      next = std::max(next, try_first_switch(index, index == next));
    }
    plan_second_switches();
  }

 private:
  /// A race with fewer switches is simpler, whichever stretch it is in.
  [[nodiscard]] Rank rank_for(std::uint64_t switches, std::initializer_list<std::uint64_t> rest) const {
    return extended({stretch_.rank[0], switches, stretch_.rank[1], stretch_.rank[2]}, rest);
  }

  /// How many of run A's events come before a switch.
  [[nodiscard]] static std::size_t place_of(const Candidate& candidate) {
    return candidate.sighting + (candidate.strike.points[0].when == When::kAfter ? 1 : 0);
  }

  /// Returns the next candidate that this trial does not stand for.
  std::size_t try_first_switch(std::size_t index, bool stands_for_others) {
    const std::vector<Candidate>& candidates = stretch_.candidates;
    const auto& sightings = stretch_.survey->sightings;
    Trial trial{account_, with_strike(search_.clean, stretch_.step, candidates[index].strike), rank_for(1, {index}), 1};
    const Outcome outcome = search_.play(player_, trial);
    std::size_t next = index + 1;
    if (stands_for_others && outcome.kind != Outcome::Kind::kUnreached) {
      const std::vector<Event> turn = second_runs_turn(*outcome.performance);
      const Footprint second = footprint_of_second(*outcome.performance, turn);
      std::size_t conflict = place_of(candidates[index]);
      while (conflict < sightings.size() && !second.conflicts_with(sightings[conflict].effect)) {
        ++conflict;
      }
      for (; next < candidates.size() && place_of(candidates[next]) <= conflict; ++next) {
        const Effect& effect = sightings[candidates[next].sighting].effect;
        trial.points += search_.options.prune && (effect.op < Op::kRead || whole_run_.conflicts_with(effect)) ? 1 : 0;
      }
      collect_second_switches(trial, place_of(candidates[index]), turn);
    }
    trial.strip_entries = {{stretch_.step, candidates[index].sighting, place_of(candidates[index])}};
    const std::string where = name_of(candidates[index].strike.points[0].when) + " " + candidates[index].label;
    search_.ledger.add_to_strip(account_, trial.strip_entries[0],
                                {.step = stretch_.step + 1, .where = where, .count = trial.points});
    search_.ledger.record(trial, outcome);
    return next;
  }

  void collect_second_switches(const Trial& first, std::size_t place, const std::vector<Event>& turn) {
    Footprint rest_of_first;
    const auto& sightings = stretch_.survey->sightings;
    std::for_each(sightings.begin() + static_cast<std::ptrdiff_t>(place), sightings.end(),
                  [&](const auto& sighting) { rest_of_first.add(sighting.effect); });
    const auto conflicts = [&](const Event& event) { return rest_of_first.conflicts_with(event.effect); };
    const auto last_conflict = std::find_if(turn.rbegin(), turn.rend(), conflicts).base();
    const bool behind_lock = met_a_lock(turn);
    std::vector<std::string> labels;
    std::vector<std::size_t> switches;
    bool moved_on = false;
    for (auto event = turn.begin(); event < last_conflict; ++event) {
      if (event->fate == Event::Fate::kDone) {
        // With nothing of A's behind it, B is simply the first run, and that race has one switch.
        if (moved_on && !event->effect.internal && (place > 0 || stretch_.fault == Fault::kOverlap)) {
          switches.push_back(labels.size());
          moved_on = false;
        }
        labels.push_back(event->effect.label);
      }
      moved_on = moved_on || conflicts(*event);
    }
    PointNamer namer(search_.census.vocabulary, labels);
    for (const std::size_t index : switches) {
      Trial trial{account_, first.scenario, rank_for(2, {first.rank.back(), index}), 1};
      trial.scenario.steps[stretch_.step].injections[0].points.push_back(namer.point_at(index, When::kBefore));
      seconds_.push_back({std::move(trial), behind_lock});
    }
  }

  /// A sample takes one of each pair of labels before a second of any, and races outside locks before those within.
  void plan_second_switches() {
    const std::size_t wanted = seconds_.size() <= 2 * stretch_.quota ? seconds_.size() : stretch_.quota;
    std::map<std::pair<std::string, std::string>, std::size_t> taken;
    std::vector<std::tuple<bool, std::size_t, std::size_t, std::size_t>> order;
    Draw draw(search_.options.seed, account_, stretch_.step * 1000 + stretch_.rank.back());
    for (const std::size_t index : draw.some(seconds_.size(), seconds_.size())) {
      const std::vector<Point>& points = seconds_[index].trial.scenario.steps[stretch_.step].injections[0].points;
      order.emplace_back(seconds_[index].behind_lock, taken[{points[0].glob, points[1].glob}]++, order.size(), index);
    }
    std::ranges::sort(order);
    if (wanted < seconds_.size()) {
      search_.ledger.amend(account_, [](FaultResult& result) { result.coverage = kSampledRaces; });
    }
    for (std::size_t place = 0; place < wanted; ++place) {
      search_.crew.add({.group = account_,
                        .work = [&search = search_, trial = seconds_[std::get<3>(order[place])].trial](
                                    Player& player) { search.try_if_reached(player, trial); },
                        .abandon =
                            [&search = search_, account = account_] {
                              search.ledger.amend(account,
                                                  [](FaultResult& result) { result.coverage = kSampledRaces; });
                            }});
    }
  }

  static constexpr const char* kSampledRaces = "every one-switch race, and a seeded sample of those with two";

  Search& search_;
  Player& player_;
  const Stretch& stretch_;
  std::string account_;
  Footprint whole_run_;
  std::vector<SecondSwitch> seconds_;
};

void plan_step(Search& search, Player& player, Fault fault, std::size_t step, std::size_t steps) {
  const std::shared_ptr<const Survey> survey = player.survey(search.clean, step, Sight::kLooks, search.manner());
  if (!survey) {
    search.ledger.leave_untried(name_of(fault), 1);
    return;
  }
  const std::vector<Candidate> candidates = candidates_of(fault, *survey, search.census.vocabulary, player.lane());
  const std::size_t shares = steps * ((candidates.size() + kStretch - 1) / kStretch);
  for (std::size_t first = 0; first < candidates.size(); first += kStretch) {
    const auto begin = candidates.begin() + static_cast<std::ptrdiff_t>(first);
    const Stretch stretch{fault,
                          step,
                          survey,
                          {begin, begin + static_cast<std::ptrdiff_t>(std::min(kStretch, candidates.size() - first))},
                          extended(rank_of(fault), {step, first}),
                          (search.options.trials + shares - 1) / shares};
    if (search.is_in_shard(stretch.rank)) {
      search.crew.add(
          {.group = name_of(fault),
           .work = [&search, stretch](Player& next) { StretchSearch(search, next, stretch).run(); },
           .abandon = [&search, fault,
                       count = stretch.candidates.size()] { search.ledger.leave_untried(name_of(fault), count); },
           .urgent = true});
    }
  }
}

}  // namespace

void plan_races(Search& search, Fault fault) {
  search.ledger.amend(name_of(fault),
                      [](FaultResult& result) { result.coverage = "every race with one or two switches"; });
  const std::vector<std::size_t> steps = steps_for(fault, search);
  for (const std::size_t step : steps) {
    search.plan_later(name_of(fault), [&search, fault, step, count = steps.size()](Player& player) {
      plan_step(search, player, fault, step, count);
    });
  }
}

}  // namespace samesink
