// Faults at a point are tried at every point, once for each class. Where a retry may stand for those of several
// classes, the first of them is tried, and then those that it turns out not to stand for.

#include <algorithm>
#include <map>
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

  void plan() {
    const bool is_scripted = !fault_named(base_.account);
    for (const Classes::Class& one : points_.classes) {
      trials_.push_back(trial_of(
          base_, points_, one, extended(base_.rank, {rank_of(one.share.tier()), points_.step + 1, one.members.front()}),
          one.share));
      trials_.back().is_at_sink = !points_.listing->events[points_.candidates[one.tried].event].sink.empty();
      trials_.back().strip_entries =
          is_scripted ? std::vector<Rank>{} : enter_in_strip(search_, base_.account, points_, one.members);
    }
    for (const Group& group : likely_groups()) {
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
  using Key = std::optional<std::pair<Digest, Digest>>;

  [[nodiscard]] Manner manner() const { return {.captures = points_.classes.size() >= kWorthCapturing}; }

  /// For each class.
  [[nodiscard]] std::vector<Key> keys_after(const Listing& retry) const {
    const PointKeys own =
        by_retry_->key_by_retry({*points_.listing, points_.candidates, search_.clean_run.vocabulary}, retry);
    std::vector<Key> keys;
    for (const Classes::Class& one : points_.classes) {
      const std::size_t member = one.members.front();
      keys.push_back(own[member] ? Key({*own[member], points_.acceptance_of(member, search_.spec)}) : std::nullopt);
    }
    return keys;
  }

  /// As they would be if a retry did what the listed attempt did.
  [[nodiscard]] std::vector<Group> likely_groups() const {
    const std::vector<Key> keys =
        by_retry_ != nullptr && points_.listing ? keys_after(*points_.listing) : std::vector<Key>(trials_.size());
    std::vector<Group> groups;
    std::map<Key, std::size_t> by_key;
    for (std::size_t index = 0; index < keys.size(); ++index) {
      const std::size_t own = keys[index] ? by_key.emplace(keys[index], groups.size()).first->second : groups.size();
      groups.resize(std::max(groups.size(), own + 1));
      groups[own].push_back(index);
    }
    return groups;
  }

  void try_alone(std::size_t index) {
    const Classes::Class& one = points_.classes[index];
    search_.try_later(std::move(trials_[index]), manner(), count_merged(search_, points_, one.members, one.tried));
  }

  void try_together(const Group& group) {
    Share share;
    std::ranges::for_each(group, [&](std::size_t index) { share += trials_[index].share; });
    search_.results.accounts[base_.account].owed += share;
    search_.add(
        {base_.account, trials_[group.front()].rank, share.tier(),
         [self = shared_from_this(), group](Player& player, Job& job) { return self->try_first(player, job, group); }});
  }

  Job::Then try_first(Player& player, Job& job, const Group& group) {
    const Trial& first = trials_[group.front()];
    const std::shared_ptr<const Listing> retry = player.list(first.scenario, points_.step, {});
    const Outcome outcome = Search::play(player, job, first, manner());
    // Each failure is tried for itself, so that a finding starts from its simplest point.
    const bool stands = outcome.kind == Outcome::Kind::kPassed && retry && retry->failure.empty();
    return
        [self = shared_from_this(), group, outcome,
         keys = stands ? keys_after(*retry) : std::vector<Key>(trials_.size())] { self->enter(group, outcome, keys); };
  }

  void enter(const Group& group, const Outcome& outcome, const std::vector<Key>& keys) {
    Trial& trial = trials_[group.front()];
    const Classes::Class& first = points_.classes[group.front()];
    std::vector<std::size_t> members = first.members;
    for (const std::size_t index : std::span(group).subspan(1)) {
      if (!keys[index] || keys[index] != keys[group.front()]) {
        search_.results.accounts[base_.account].owed -= trials_[index].share;
        try_alone(index);
        continue;
      }
      trial.share += trials_[index].share;
      std::ranges::move(trials_[index].strip_entries, std::back_inserter(trial.strip_entries));
      for (const std::size_t member : points_.classes[index].members) {
        points_.merged_by[members.emplace_back(member)] = by_retry_->name;
      }
    }
    search_.record(trial, outcome, count_merged(search_, points_, members, first.tried));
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
            points->plan();
          }
        };
      });
}

}  // namespace samesink
