// A thread that is held up leaves a state that no watched run has passed through, so each point costs a real run, and
// only a bounded sample is tried. An event has several candidates. The first shows whether anything overtakes it there,
// and only then are the others tried.

#include "harness/engine/search/classes.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

// In each step.
constexpr std::size_t kCoreHolds = 4;
constexpr std::size_t kTrialsPerHold = 4;

/// Each event's candidates. Those in sinks come first, and one of each kind before a second of any.
std::vector<std::vector<std::size_t>> holds_among(const Classes& points, const Vocabulary& vocabulary) {
  std::map<std::size_t, std::vector<std::size_t>> by_event;
  for (std::size_t index = 0; index < points.candidates.size(); ++index) {
    by_event[points.candidates[index].event].push_back(index);
  }
  std::map<std::string, std::size_t> taken;
  std::set<std::string> labels;
  std::map<std::tuple<bool, std::size_t, std::size_t>, std::vector<std::size_t>> ordered;
  for (auto& [event, candidates] : by_event) {
    const Effect& effect = points.listing->events[event];
    // The second write to a file is the same piece of work as the first.
    if (labels.insert(effect.label).second || effect.op == Op::kRequest) {
      ordered[{effect.sink.empty(), taken[vocabulary.glob_for(effect.label)]++, event}] = std::move(candidates);
    }
  }
  std::vector<std::vector<std::size_t>> holds;
  std::ranges::transform(ordered, std::back_inserter(holds), [](const auto& entry) { return entry.second; });
  return holds;
}

bool was_overtaken(const Outcome& outcome) {
  if (outcome.kind != Outcome::Kind::kPassed || !outcome.attempt) {
    return false;
  }
  const std::vector<Event>& events = outcome.attempt->events;
  return std::any_of(std::ranges::find_if(events, &Event::is_marked), events.end(),
                     [](const Event& event) { return event.fate == Event::Fate::kDone && !event.effect.is_look(); });
}

void plan_hold(Search& search, std::vector<Trial> trials) {
  const Trial& first = trials.front();
  search.results.accounts[first.account].owed += first.share;
  search.add({first.account, first.rank, first.share.tier(), [&search, trials](Player& player, Job& job) -> Job::Then {
                return [&search, trials, outcome = Search::play(player, job, trials.front())] {
                  search.record(trials.front(), outcome);
                  for (std::size_t index = 1; index < trials.size() && was_overtaken(outcome); ++index) {
                    search.try_later(trials[index]);
                  }
                };
              }});
}

void plan_holds(Search& search, Fault fault, const Classes& points) {
  Account& account = search.results.accounts[name_of(fault)];
  std::vector<std::vector<std::size_t>> holds = holds_among(points, search.clean_run.vocabulary);
  const std::size_t sampled =
      search.options.quick ? 0 : search.options.trials / kTrialsPerHold / search.clean.steps.size();
  holds.resize(std::min(holds.size(), kCoreHolds + sampled));
  for (std::size_t place = 0; place < holds.size(); ++place) {
    const Tier tier = place < kCoreHolds ? Tier::kCore : Tier::kSample;
    std::vector<Trial> trials;
    for (const std::size_t candidate : holds[place]) {
      trials.push_back(
          {name_of(fault), with_injection(search.clean, points.step, points.candidates[candidate].injection),
           extended(rank_of(fault), {rank_of(tier), points.step, place, trials.size()}), Share(tier), true});
    }
    if (search.is_ours(trials.front().rank)) {
      plan_hold(search, std::move(trials));
    } else {
      account.elsewhere = true;
    }
  }
}

}  // namespace

void plan_overtakings(Search& search, Fault fault) {
  const std::string account = name_of(fault);
  search.results.accounts[account].sampled = true;
  search.results.accounts[account].tally.coverage = "the first few effects of each kind";
  search.results.accounts[account].why_untried = "no effect that could be held was made beside other work";
  for (const std::size_t step : search.steps_for(fault)) {
    search.plan_later(
        account, extended(rank_of(fault), {0, step}), Tier::kCore, [=, &search](Player& player, Job& job) -> Job::Then {
          const auto points = std::make_shared<Classes>(list_points(search, player, job, search.clean, step, fault));
          return [=, &search] {
            if (are_all_listed(search, account, *points)) {
              plan_holds(search, fault, *points);
            }
          };
        });
  }
}

}  // namespace samesink
