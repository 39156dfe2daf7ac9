#include <algorithm>
#include <map>

#include "adapters/base/text.h"
#include "adapters/os/log.h"
#include "harness/search/search.h"
#include "scenarios/draw.h"

namespace samesink {
namespace {

constexpr std::size_t kPointsPerAudit = 20;
constexpr std::size_t kMostAudits = 20;
// A worker that takes over fewer kills than this does better to make each than to survey them all again.
constexpr std::size_t kWorthASurvey = 4;

/// Candidates that lead to one trial, by their places in the list.
using Class = std::vector<std::size_t>;

std::vector<Class> classes_of(const std::vector<Candidate>& candidates, const Search& search) {
  std::vector<Class> classes;
  std::map<Digest, std::size_t> by_sameness;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const Candidate& candidate = candidates[index];
    std::size_t own = classes.size();
    if (candidate.sameness && search.options.prune && (search.prune || candidate.strike.fault != Fault::kKill)) {
      // [[accept]] is matched point by point.
      Hasher key;
      key.add(*candidate.sameness);
      for (const Acceptance& entry : search.setting.spec.acceptances) {
        key.add(static_cast<std::uint64_t>(glob_matches(entry.effect, candidate.label)));
      }
      own = by_sameness.emplace(key.digest(), own).first->second;
    }
    classes.resize(std::max(classes.size(), own + 1));
    classes[own].push_back(index);
  }
  return classes;
}

/// The member that tells the class's story best: one just after a commit if there is one.
std::size_t spokesman_of(const Class& members, const std::vector<Candidate>& candidates) {
  const auto likely = std::ranges::find_if(members, [&](std::size_t index) { return candidates[index].likely; });
  return likely == members.end() ? members.front() : *likely;
}

/// Neighbours in one class make one entry.
std::vector<Rank> enter_in_strip(Search& search, const Trial& base, std::size_t step, const Class& members,
                                 const std::vector<Candidate>& candidates) {
  std::vector<Rank> entries;
  for (std::size_t first = 0, end = 1; first < members.size(); first = end++) {
    while (end < members.size() && members[end] == members[end - 1] + 1) {
      ++end;
    }
    const Candidate& candidate = candidates[members[first]];
    entries.push_back({step, members[first]});
    search.ledger.add_to_strip(base.account, entries.back(),
                               {.step = step + 1,
                                .where = name_of(candidate.strike.points[0].when) + " " + candidate.label,
                                .count = end - first});
  }
  return entries;
}

void audit(Search& search, Player& player, const Trial& merged, const Trial& spokesman) {
  std::vector<AttemptLog> attempts;
  Manner watchful = search.manner(Reuse::kAllButFaults);
  watchful.options.sight = Sight::kLooks;
  watchful.options.log = &attempts;
  const Outcome real = player.play(merged.scenario, watchful);
  // Code that copies a database aside may run only after a crash, where no clean run shows it.
  if (!search.setting.sensitivities.database_bytes && handles_database_files(player.lane(), attempts)) {
    search.merging_disproved = true;
  }
  if (real.kind == Outcome::Kind::kFailed &&
      player.play(spokesman.scenario, search.manner()).kind == Outcome::Kind::kPassed) {
    log::info("{}: a merged point fails when it is really tried", merged.account);
    search.ledger.suspect(merged, real);
    search.merging_disproved = true;
  }
}

/// Merging is a judgement, so a seeded sample of the merged points is really tried.
void plan_audits(Search& search, const Trial& base, std::size_t step, const std::vector<Candidate>& candidates,
                 const std::vector<Class>& classes) {
  std::vector<std::pair<std::size_t, std::size_t>> merged;
  for (const Class& members : classes) {
    const std::size_t spokesman = spokesman_of(members, candidates);
    for (const std::size_t member : members) {
      if (member != spokesman) {
        merged.emplace_back(member, spokesman);
      }
    }
  }
  const std::size_t most = step < kMostAudits ? std::max<std::size_t>(kMostAudits / search.clean.steps.size(), 1) : 0;
  const std::size_t count = std::min((merged.size() + kPointsPerAudit - 1) / kPointsPerAudit, most);
  for (const std::size_t pick : Draw(search.options.seed, base.account, step).some(count, merged.size())) {
    const auto trial_at = [&](std::size_t index) {
      return Trial{base.account, with_strike(base.scenario, step, candidates[index].strike),
                   extended(base.rank, {index})};
    };
    if (search.is_in_shard(extended(base.rank, {merged[pick].first}))) {
      search.crew.add({.group = base.account,
                       .work = [&search, one = trial_at(merged[pick].first), other = trial_at(merged[pick].second)](
                                   Player& player) { audit(search, player, one, other); }});
    }
  }
}

}  // namespace

void try_every_point(Search& search, Player& player, const Trial& base, std::size_t step, Fault fault,
                     const std::function<void(Player&, const Trial&)>& then) {
  const std::shared_ptr<const Survey> survey =
      player.survey(base.scenario, step, sight_for(fault), search.manner(Reuse::kAllAndSurveys));
  if (!survey) {
    search.ledger.leave_untried(base.account, 1);
    return;
  }
  const std::vector<Candidate> candidates = candidates_of(fault, *survey, search.census.vocabulary, player.lane());
  const std::vector<Class> classes = classes_of(candidates, search);
  const bool stands_alone = fault_named(base.account) && base.account != name_of(Fault::kCombined);
  const Reuse reuse = classes.size() >= kWorthASurvey ? Reuse::kAllAndSurveys : Reuse::kAll;
  for (const Class& members : classes) {
    const Candidate& spokesman = candidates[spokesman_of(members, candidates)];
    Trial trial{base.account, with_strike(base.scenario, step, spokesman.strike),
                extended(base.rank, {members.front()}), members.size()};
    if (stands_alone) {
      trial.strip_entries = enter_in_strip(search, base, step, members, candidates);
    }
    if (!then) {
      search.try_later(std::move(trial), reuse, spokesman.likely);
    } else if (search.is_in_shard(trial.rank)) {
      search.plan_later(base.account, [trial, then](Player& next) { then(next, trial); }, false);
    }
  }
  if (stands_alone && search.prune) {
    plan_audits(search, base, step, candidates, classes);
  }
}

}  // namespace samesink
