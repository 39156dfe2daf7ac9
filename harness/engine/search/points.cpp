// Faults at a point are tried at every point, once for each class. Where a retry may stand for those of several
// classes, the first of them is tried, and then those that it turns out not to stand for.

#include <algorithm>
#include <span>

#include "harness/engine/search/classes.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

class PointTrials : public std::enable_shared_from_this<PointTrials> {
 public:
  PointTrials(Search& search, Trial base, Classes points, std::shared_ptr<const Reductions> reductions, Fault fault)
      : search_(search), base_(std::move(base)), points_(std::move(points)), reductions_(std::move(reductions)) {
    const auto reduction =
        std::ranges::find_if(*reductions_, [](const Reduction& one) { return bool(one.key_by_retry); });
    // A reader can see what a crash has left before any retry does.
    if (reduction != reductions_->end() && at_point_of(fault).nature == AtPoint::Nature::kCrash && !ends_step(fault) &&
        !search.spec.has_readers() && !search.spec.pipeline.service) {
      by_retry_ = &*reduction;
    }
  }

  [[nodiscard]] const Classes& classes() const { return points_; }

  void plan(bool is_scripted) {
    for (const Classes::Class& one : points_.classes) {
      trials_.push_back(trial_of(
          base_, points_, one, extended(base_.rank, {rank_of(one.share.tier()), points_.step + 1, one.members.front()}),
          one.share));
      trials_.back().is_at_sink = !points_.listing->events[points_.candidates[one.tried].event].sink.empty();
      trials_.back().strip_entries =
          is_scripted ? std::vector<Rank>{} : enter_in_strip(search_, base_.account, points_, one.members);
    }
    // As the groups would be if a retry did what the listed attempt did.
    for (const Group& group : groups_of(keys_after(points_.listing.get()))) {
      const std::size_t first = points_.classes[group.front()].members.front();
      if (!is_scripted && !search_.is_ours(extended(base_.rank, {points_.step, first}))) {
        search_.results.accounts[base_.account].elsewhere = true;
      } else if (group.size() == 1) {
        try_alone(group.front());
      } else {
        try_together(group);
      }
    }
  }

 private:
  /// Places in `classes`, in order.
  using Group = std::vector<std::size_t>;

  [[nodiscard]] Manner manner() const { return {.captures = points_.classes.size() >= kWorthCapturing}; }

  /// One for each class.
  [[nodiscard]] PointKeys keys_after(const Listing* retry) const {
    const PointKeys own =
        by_retry_ != nullptr && retry != nullptr
            ? by_retry_->key_by_retry({*points_.listing, points_.candidates, search_.clean_run.vocabulary}, *retry)
            : PointKeys{};
    PointKeys keys;
    for (const Classes::Class& one : points_.classes) {
      keys.push_back(points_.key_of(one.members.front(), own, search_.spec));
    }
    return keys;
  }

  void try_alone(std::size_t index) {
    const Classes::Class& one = points_.classes[index];
    search_.try_later(std::move(trials_[index]), manner(), count_merged(search_, points_, one.members, one.tried));
  }

  void try_together(const Group& group) {
    Share share;
    std::ranges::for_each(group, [&](std::size_t index) { share += trials_[index].share; });
    search_.results.accounts[base_.account].owed += share;
    search_.add({.account = base_.account,
                 .rank = trials_[group.front()].rank,
                 .tier = share.tier(),
                 .work = [self = shared_from_this(), group](Player& player,
                                                            Job& job) { return self->try_first(player, job, group); },
                 .is_at_sink = trials_[group.front()].is_at_sink});
  }

  Job::Then try_first(Player& player, Job& job, const Group& group) {
    const Trial& first = trials_[group.front()];
    const std::shared_ptr<const Listing> retry = player.list(first.scenario, points_.step, {});
    const Outcome outcome = Search::play(player, job, first, manner());
    // Each failure is tried for itself, so that a finding starts from its simplest point.
    const bool stands = outcome.kind == Outcome::Kind::kPassed && retry && retry->failure.empty();
    return [self = shared_from_this(), group, outcome, keys = keys_after(stands ? retry.get() : nullptr)] {
      self->enter(group, outcome, keys);
    };
  }

  void enter(const Group& group, const Outcome& outcome, const PointKeys& keys) {
    Trial& trial = trials_[group.front()];
    Covered covered;
    for (const std::size_t index : std::span(group).subspan(1)) {
      if (keys[index] && keys[index] == keys[group.front()]) {
        covered.emplace(index, by_retry_->name);
        std::ranges::move(trials_[index].strip_entries, std::back_inserter(trial.strip_entries));
      } else {
        search_.results.accounts[base_.account].owed -= trials_[index].share;
        try_alone(index);
      }
    }
    const std::vector<std::size_t> members = merge_into(trial, points_, group.front(), covered);
    search_.record(trial, outcome, count_merged(search_, points_, members, points_.classes[group.front()].tried));
  }

  Search& search_;
  const Trial base_;
  Classes points_;
  const std::shared_ptr<const Reductions> reductions_;
  const Reduction* by_retry_ = nullptr;
  std::vector<Trial> trials_;  ///< One for each class.
};

}  // namespace

void plan_points(Search& search, const Trial& base, std::size_t step, Fault fault) {
  const bool is_scripted = !fault_named(base.account);
  search.plan_later(
      base.account, extended(base.rank, {0, step}), Tier::kCore, [=, &search](Player& player, Job& job) -> Job::Then {
        const auto points = std::make_shared<PointTrials>(
            search, base, list_points(search, player, job, base.scenario, step, fault), job.reductions, fault);
        return [=, &search] {
          // After a scripted fault, an attempt may well fail, or not be needed.
          if ((is_scripted && !base.scenario.steps[step].injections.empty()) ||
              are_all_listed(search, base.account, points->classes())) {
            points->plan(is_scripted);
          }
        };
      });
}

}  // namespace samesink
