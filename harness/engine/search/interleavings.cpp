// Races and arrivals are searched by the place at which the other run, or the delivery, cuts in. Which neighbouring
// places make the same trial is known only once one of them has been tried, so they are tried in turn: the cores, and
// then what those did not stand for. A race's second switches come from what run B was seen to do, and are sampled.

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "harness/engine/search/classes.h"
#include "harness/engine/turns.h"
#include "scenarios/draw.h"
#include "scenarios/faults/fault_type.h"
#include "scenarios/footprint.h"

namespace samesink {
namespace {

// So many classes are tried in turn, and such stretches are shared out among workers and shards.
constexpr std::size_t kStretch = 32;
constexpr const char* kSampledRaces = "every one-switch race, and a seeded sample of those with two";

struct SecondSwitch {
  Injection race;
  Rank order;
  bool behind_lock = false;  ///< Run B had to wait for A, so A is inside something that it guards.
  bool holds_lock = false;   ///< Run B has locked a database, so A will soon have to wait for it.
  /// How many times each run has published, if this is B's first place with no such lock since it last did.
  std::optional<std::pair<std::size_t, std::size_t>> stage;
};

/// The exclusive locks on databases' files, by path and first byte.
using WriteLocks = std::set<std::pair<std::string, std::uint64_t>>;

void follow_locks(const Effect& effect, WriteLocks& locked) {
  if (effect.database.empty() || (effect.op != Op::kLock && effect.op != Op::kUnlock)) {
    return;
  }
  std::erase_if(locked, [&](const auto& lock) {
    return lock.first == effect.path && lock.second >= effect.offset &&
           (effect.size == 0 || lock.second < effect.offset + effect.size);
  });
  if (effect.op == Op::kLock && effect.exclusive) {
    locked.emplace(effect.path, effect.offset);
  }
}

/// The places in run B's first turn at which going back to A could matter.
std::vector<SecondSwitch> second_switches_of(const Attempt& race, const Injection& first,
                                             const Vocabulary& vocabulary) {
  const std::span<const Event> turn = first_turn_of(race);
  Footprint rest_of_first;
  bool first_has_moved = false;
  std::pair<std::size_t, std::size_t> stage;
  for (std::size_t index = 0; index < race.events.size(); ++index) {
    if (const Event& event = race.events[index]; event.run == 0 && event.fate != Event::Fate::kWaits) {
      const bool is_past = index < race.switched_at && event.fate == Event::Fate::kDone;
      first_has_moved = first_has_moved || is_past;
      stage.first += is_past && event.effect.publishes() ? 1 : 0;
      if (index + 1 >= race.switched_at && (index >= race.switched_at || event.fate == Event::Fate::kPrevented)) {
        rest_of_first.add(event.effect);
      }
    }
  }
  const auto conflicts = [&](const Event& event) { return rest_of_first.conflicts_with(event.effect); };
  const auto last_conflict = std::find_if(turn.rbegin(), turn.rend(), conflicts).base();
  // A run that only tries a lock, as SQLite does when it closes in WAL mode, ends within its turn.
  const bool had_to_wait =
      met_a_lock(turn) &&
      std::ranges::count(std::span(race.events).subspan(race.switched_at + turn.size()), 1, &Event::run) > 0;
  std::vector<std::string> labels;
  std::vector<SecondSwitch> switches;
  WriteLocks locked;
  bool moved_on = false;
  bool begins_stage = false;
  for (auto event = turn.begin(); event < last_conflict; ++event) {
    if (event->fate == Event::Fate::kDone) {
      // With nothing of A's behind it, B is simply the first run, and that race has one switch.
      if (moved_on && !event->effect.internal && (first_has_moved || brings_next_delivery(first.fault))) {
        switches.push_back({first, {labels.size()}, had_to_wait, !locked.empty()});
        if (locked.empty() && std::exchange(begins_stage, false)) {
          switches.back().stage = stage;
        }
        moved_on = false;
      }
      follow_locks(event->effect, locked);
      stage.second += event->effect.publishes() ? 1 : 0;
      begins_stage = begins_stage || event->effect.publishes();
      labels.push_back(event->effect.label);
    }
    moved_on = moved_on || conflicts(*event);
  }
  PointNamer namer(vocabulary, labels);
  for (SecondSwitch& second : switches) {
    second.race.points.push_back(namer.point_at(second.order.front(), When::kBefore));
  }
  return switches;
}

class Stretch : public std::enable_shared_from_this<Stretch> {
 public:
  /// `quota` is its share of the races with two switches.
  Stretch(Search& search, Fault fault, std::shared_ptr<Classes> points, std::size_t first, std::size_t quota)
      : search_(search),
        fault_(fault),
        account_(name_of(fault)),
        points_(std::move(points)),
        first_(first),
        quota_(quota) {
    for (std::size_t index = first; index < std::min(first + kStretch, points_->classes.size()); ++index) {
      open_.insert(index);
      search.results.accounts[account_].owed += points_->classes[index].share;
    }
  }

  void try_next() {
    const auto tier_of = [&](std::size_t index) { return points_->classes[index].share.tier(); };
    if (open_.empty()) {
      plan_second_switches();
      return;
    }
    const std::size_t index = *std::ranges::min_element(open_, {}, tier_of);
    const Classes::Class& one = points_->classes[index];
    const Trial trial{account_, with_injection(search_.clean, points_->step, points_->candidates[one.tried].injection),
                      extended(rank_of(fault_), {rank_of(tier_of(index)), points_->order, index}), one.share, true};
    search_.add(
        {account_, trial.rank, tier_of(index), [self = shared_from_this(), trial, index](Player& player, Job& job) {
           return self->make(player, job, trial, index);
         }});
  }

 private:
  /// What one trial has shown.
  struct Shown {
    Outcome outcome;
    Covered covered;
    Span alike;  ///< Places whose second switches would be those of this one.
    std::vector<SecondSwitch> seconds;
  };

  Job::Then make(Player& player, Job& job, Trial trial, std::size_t index) {
    const Classes& points = *points_;
    const std::size_t tried = points.classes[index].tried;
    const Vocabulary& vocabulary = search_.clean_run.vocabulary;
    const auto shown = std::make_shared<Shown>(Shown{Search::play(player, job, trial)});
    const Attempt* attempt = shown->outcome.attempt.get();
    if (const std::optional<Point>& instead = points.candidates[tried].instead;
        shown->outcome.kind == Outcome::Kind::kUnreached && instead && trial.share.tier() == Tier::kCore) {
      // The core lies beside an effect, and a look that does not come again was only a name for that place.
      trial.scenario.steps[points.step].injections.back().points = {*instead};
      shown->outcome = Search::play(player, job, trial);
    } else if (shown->outcome.kind != Outcome::Kind::kUnreached && attempt->move.kind == Move::Kind::kInject) {
      for (const Reduction& reduction : *job.reductions) {
        const PointKeys keys =
            reduction.key_points
                ? reduction.key_points({*points.listing, points.candidates, vocabulary, tried, attempt})
                : PointKeys{};
        const std::optional<Digest> key = points.key_of(tried, keys, search_.spec);
        for (const std::size_t other : open_) {
          if (other != index && key && points.key_of(points.classes[other].tried, keys, search_.spec) == key) {
            shown->covered.emplace(other, reduction.name);
          }
        }
      }
      if (is_race(fault_) && at_point_of(fault_).switches_back) {
        shown->alike = commuting_span(*attempt, points.listing->events, points.candidates[tried].place(), vocabulary,
                                      Times::kIgnored);
        shown->seconds = second_switches_of(*attempt, points.candidates[tried].injection, vocabulary);
      }
    }
    return [self = shared_from_this(), trial, index, shown] { self->enter(trial, index, *shown); };
  }

  void enter(Trial trial, std::size_t index, Shown& shown) {
    const Classes::Class& own = points_->classes[index];
    std::erase_if(open_, [&](std::size_t other) { return other == index || shown.covered.contains(other); });
    const std::vector<std::size_t> members = merge_into(trial, *points_, index, shown.covered);
    trial.strip_entries = enter_in_strip(search_, account_, *points_, members);
    search_.record(trial, shown.outcome, count_merged(search_, *points_, members, own.tried));
    // Repeats would thin the sample, whether or not a reduction has left their first switches out.
    const std::size_t place = points_->candidates[own.tried].place();
    if (std::ranges::none_of(sampled_, [&](const Span& span) { return span.holds(place); })) {
      sampled_.push_back(shown.alike);
      for (SecondSwitch& second : shown.seconds) {
        second.order.insert(second.order.begin(), index);
        seconds_.push_back(std::move(second));
      }
    }
    try_next();
  }

  /// A sample takes races outside locks before those within. Up to two thirds of it go to the orders in which whole
  /// transactions can alternate; then it takes one of each pair of labels before a second of any.
  void plan_second_switches() {
    const std::size_t wanted = seconds_.size() <= 2 * quota_ ? seconds_.size() : quota_;
    std::map<std::pair<std::string, std::string>, std::size_t> taken;
    std::set<std::pair<std::size_t, std::size_t>> stages;
    std::vector<std::tuple<int, std::size_t, std::size_t, std::size_t>> order;
    Draw draw(search_.options.seed, account_, points_->order * 1000 + first_);
    for (const std::size_t index : draw.some(seconds_.size(), seconds_.size())) {
      const SecondSwitch& second = seconds_[index];
      const std::vector<Point>& points = second.race.points;
      const bool is_new_stage =
          !second.behind_lock && second.stage && stages.size() * 3 < wanted * 2 && stages.insert(*second.stage).second;
      const int kind = second.behind_lock ? 3 : second.holds_lock ? 2 : is_new_stage ? 0 : 1;
      order.emplace_back(kind, taken[{points[0].glob, points[1].glob}]++, order.size(), index);
    }
    std::ranges::sort(order);
    for (std::size_t place = 0; place < wanted; ++place) {
      const SecondSwitch& second = seconds_[std::get<3>(order[place])];
      search_.try_later(
          {account_, with_injection(search_.clean, points_->step, second.race),
           extended(rank_of(fault_), {rank_of(Tier::kSample), points_->order, second.order[0], second.order[1]}),
           Share(Tier::kSample), true});
    }
  }

  Search& search_;
  const Fault fault_;
  const std::string account_;
  /// Shared with the step's other stretches, each of which changes `merged_by` for its own members alone.
  const std::shared_ptr<Classes> points_;
  const std::size_t first_;
  const std::size_t quota_;
  std::set<std::size_t> open_;
  std::vector<Span> sampled_;
  std::vector<SecondSwitch> seconds_;
};

/// The fault's `listings` share its `trials` of second switches.
void plan_stretches(Search& search, Fault fault, const std::shared_ptr<Classes>& points, std::size_t listings,
                    std::size_t trials) {
  const std::size_t classes = points->classes.size();
  const std::size_t shares = listings * ((classes + kStretch - 1) / kStretch);
  for (std::size_t first = 0; first < classes; first += kStretch) {
    if (search.is_ours(extended(rank_of(fault), {points->order, first}))) {
      std::make_shared<Stretch>(search, fault, points, first, (trials + shares - 1) / shares)->try_next();
    } else {
      search.results.accounts[name_of(fault)].elsewhere = true;
    }
  }
}

}  // namespace

void plan_interleavings(Search& search, Fault fault) {
  const std::string account = name_of(fault);
  const bool switches_back = is_race(fault) && at_point_of(fault).switches_back;
  const std::size_t trials = search.options.quick ? 0 : search.options.trials;
  search.results.accounts[account].tally.coverage = switches_back && trials > 0 ? kSampledRaces : "";
  const bool races_beside = search.spec.pipeline.beside && switches_back && !brings_next_delivery(fault);
  const std::vector<int> pairings = races_beside ? std::vector{0, kBesideIsA, kBesideIsB} : std::vector{0};
  const std::vector<std::size_t> steps = search.steps_for(fault);
  const std::size_t listings = steps.size() * pairings.size();
  for (const std::size_t step : steps) {
    for (const int beside : pairings) {
      search.plan_later(account, extended(rank_of(fault), {0, step}), Tier::kCore,
                        [=, &search](Player& player, Job& job) -> Job::Then {
                          const auto points = std::make_shared<Classes>(
                              list_points(search, player, job, search.clean, step, fault, beside));
                          return [=, &search] {
                            // Ahead of the step's run, `beside` may well fail for want of anything to work on.
                            if ((beside == kBesideIsA && points->listing) || are_all_listed(search, account, *points)) {
                              plan_stretches(search, fault, points, listings, trials);
                            }
                          };
                        });
    }
  }
}

}  // namespace samesink
