// A crash in the retry after a crash. Only a bounded sample of those is tried: they grow with the square of the states.

#include <algorithm>
#include <set>

#include "harness/engine/search/classes.h"
#include "scenarios/draw.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

// For each of `--trials`, over all steps.
constexpr std::size_t kFirstCrashesPerTrial = 1;
constexpr std::size_t kSecondCrashesPerTrial = 4;
// In each step, so many first crashes, and so many second ones after each, are the core.
constexpr std::size_t kCoreCrashes = 2;

/// The places of the classes, cores first and otherwise in a seeded order.
std::vector<std::size_t> cores_first(const Classes& points, Draw&& draw) {
  std::vector<std::size_t> order = draw.some(points.classes.size(), points.classes.size());
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return points.classes[index].share.tier(); });
  return order;
}

class SecondCrashes : public std::enable_shared_from_this<SecondCrashes> {
 public:
  SecondCrashes(Search& search, Fault account, Fault fault, Classes firsts)
      : search_(search),
        base_{name_of(account), search.clean, rank_of(account)},
        fault_(fault),
        before_retry_(type_of(account).builds_on->before_retry),
        firsts_(std::move(firsts)) {
    for (const Classes::Class& one : firsts_.classes) {
      single_states_.insert(one.key);
    }
  }

  void plan() {
    const std::size_t steps = search_.clean.steps.size();
    const std::size_t trials = search_.options.quick ? 0 : search_.options.trials;
    std::vector<std::size_t> order = cores_first(firsts_, Draw(search_.options.seed, base_.account, firsts_.step));
    plan_before_retry(order);
    leave_out(order, std::max(kCoreCrashes, (kFirstCrashesPerTrial * trials + steps - 1) / steps));
    quota_ = std::max(kCoreCrashes, kSecondCrashesPerTrial * trials / steps / std::max<std::size_t>(order.size(), 1));
    for (std::size_t place = 0; place < order.size(); ++place) {
      const Classes::Class& one = firsts_.classes[order[place]];
      const Tier tier = place < kCoreCrashes ? Tier::kCore : Tier::kSample;
      if (!search_.is_ours(extended(base_.rank, {firsts_.step, one.members.front()}))) {
        account().elsewhere = true;
        continue;
      }
      const Trial first = trial_of(
          base_, firsts_, one, extended(base_.rank, {rank_of(tier), firsts_.step, one.members.front()}), Share(tier));
      account().owed += first.share;
      search_.add({first.account, first.rank, tier, [self = shared_from_this(), first](Player& player, Job& job) {
                     return self->try_first(player, job, first);
                   }});
    }
  }

 private:
  Account& account() { return search_.results.accounts[base_.account]; }

  void plan_before_retry(const std::vector<std::size_t>& order) {
    if (!before_retry_ || !search_.may_mix(before_retry_->fault) ||
        std::ranges::count(search_.steps_for(before_retry_->fault), firsts_.step) == 0) {
      return;
    }
    for (std::size_t place = 0; place < order.size(); ++place) {
      const Classes::Class& one = firsts_.classes[order[place]];
      const Tier tier = place < kCoreCrashes ? Tier::kCore : Tier::kPoint;
      // After every second crash that follows the same first.
      const Rank rank = extended(base_.rank, {rank_of(tier), firsts_.step, one.members.front(), UINT32_MAX});
      Trial trial = trial_of(base_, firsts_, one, rank, Share(tier));
      trial.scenario = with_injection(std::move(trial.scenario), firsts_.step, *before_retry_);
      if (search_.is_ours(rank)) {
        search_.try_later(std::move(trial), {.captures = true});
      } else {
        account().elsewhere = true;
      }
    }
  }

  void leave_out(std::vector<std::size_t>& order, std::size_t most) {
    if (order.size() > most) {
      order.resize(most);
      account().sampled = true;
      account().tally.coverage = "a seeded sample of second kills, and of mixed faults";
    }
  }

  /// The watched retry is the trial's own, so it is listed first.
  Job::Then try_first(Player& player, Job& job, const Trial& first) {
    const Manner manner{.captures = true};
    std::ignore = player.list(search_.clean, firsts_.step, manner);
    const auto seconds =
        std::make_shared<const Classes>(list_points(search_, player, job, first.scenario, firsts_.step, fault_));
    return [self = shared_from_this(), first, seconds, outcome = Search::play(player, job, first, manner)] {
      self->search_.record(first, outcome);
      // A state that one crash already breaks is that crash's finding, and a second would add nothing.
      if (outcome.kind == Outcome::Kind::kPassed) {
        self->plan_seconds(first, *seconds);
      }
    };
  }

  /// A state that no single crash leaves is where a fragile recovery shows. The others are few, and are all tried.
  void plan_seconds(const Trial& first, const Classes& seconds) {
    std::vector<std::size_t> order = cores_first(seconds, Draw(search_.options.seed, base_.account, first.rank.back()));
    const auto is_new = [&](std::size_t index) {
      return !seconds.classes[index].key || !single_states_.contains(seconds.classes[index].key);
    };
    const auto known = std::ranges::stable_partition(order, is_new);
    std::vector<std::size_t> old(known.begin(), known.end());
    order.resize(order.size() - old.size());
    leave_out(order, quota_);
    leave_out(old, search_.options.quick ? kCoreCrashes - order.size() : search_.options.trials + kCoreCrashes);
    order.insert(order.end(), old.begin(), old.end());
    for (std::size_t place = 0; place < order.size(); ++place) {
      const Classes::Class& one = seconds.classes[order[place]];
      const Tier tier = place < kCoreCrashes ? first.share.tier() : Tier::kSample;
      Rank rank = extended(first.rank, {one.members.front()});
      rank[1] = rank_of(tier);
      search_.try_later(trial_of(first, seconds, one, std::move(rank), Share(tier)),
                        {.captures = order.size() >= kWorthCapturing},
                        count_merged(search_, seconds, one.members, one.tried));
    }
  }

  Search& search_;
  const Trial base_;
  const Fault fault_;
  const std::optional<Injection> before_retry_;
  const Classes firsts_;
  std::set<std::optional<Digest>> single_states_;
  std::size_t quota_ = 0;
};

}  // namespace

void plan_second_crashes(Search& search, Fault account, Fault fault) {
  search.results.accounts[name_of(account)].tally.coverage = "every second kill, and a seeded sample of mixed faults";
  for (std::size_t step = 0; step < search.clean.steps.size(); ++step) {
    search.plan_later(name_of(account), extended(rank_of(account), {0, step}), Tier::kCore,
                      [=, &search](Player& player, Job& job) -> Job::Then {
                        const auto firsts =
                            std::make_shared<Classes>(list_points(search, player, job, search.clean, step, fault));
                        return [=, &search] {
                          if (are_all_listed(search, name_of(account), *firsts)) {
                            std::make_shared<SecondCrashes>(search, account, fault, std::move(*firsts))->plan();
                          }
                        };
                      });
  }
}

}  // namespace samesink
