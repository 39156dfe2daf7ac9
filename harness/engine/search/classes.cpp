#include "harness/engine/search/classes.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "scenarios/draw.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr int kMostListings = 3;

/// Capturing costs, but one watched run serves every fault that strikes its attempt.
bool needs_states(const Search& search, Fault fault) {
  const auto crashes = [](Fault one) {
    const Fault base = type_of(one).builds_on ? type_of(one).builds_on->fault : one;
    return strikes_at_point(base) && at_point_of(base).nature == AtPoint::Nature::kCrash;
  };
  return crashes(fault) || std::ranges::any_of(search.options.faults, crashes);
}

/// Just after an effect that publishes, if it has such a member; or else at one of the pipeline's own.
std::size_t member_to_try(const Classes& points, const std::vector<std::size_t>& members) {
  return std::ranges::min(members, {}, [&](std::size_t member) {
    const Candidate& candidate = points.candidates[member];
    const Effect& effect = points.listing->events[candidate.event];
    const bool crashes = at_point_of(candidate.injection.fault).nature == AtPoint::Nature::kCrash;
    return std::pair(!effect.publishes() || candidate.when() != When::kAfter, !crashes && effect.is_bookkeeping());
  });
}

void sort_into_classes(Classes& points, const Search& search, const Reductions& reductions) {
  PointKeys keys(points.candidates.size());
  points.merged_by.resize(keys.size());
  for (const Reduction& reduction : reductions) {
    const PointKeys own = reduction.key_points && !keys.empty()
                              ? reduction.key_points({*points.listing, points.candidates, search.clean_run.vocabulary})
                              : PointKeys{};
    for (std::size_t index = 0; index < own.size(); ++index) {
      if (own[index] && !keys[index]) {
        keys[index] = own[index];
        points.merged_by[index] = reduction.name;
      }
    }
  }
  PointKeys joined;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    joined.push_back(points.key_of(index, keys, search.spec));
  }
  for (const std::vector<std::size_t>& members : groups_of(joined)) {
    Classes::Class one{.members = members, .tried = member_to_try(points, members), .key = keys[members.front()]};
    for (const std::size_t member : members) {
      one.share += Share(points.candidates[member].core ? Tier::kCore : Tier::kPoint);
    }
    points.classes.push_back(std::move(one));
  }
}

}  // namespace

std::optional<Digest> Classes::key_of(std::size_t candidate, const PointKeys& keys, const Spec& spec) const {
  const std::optional<Digest> key = keys.empty() ? std::nullopt : keys[candidate];
  if (!key) {
    return std::nullopt;
  }
  Hasher hasher;
  hasher.add(*key);
  for (const Acceptance& entry : spec.acceptances) {
    hasher.add(glob_matches(entry.effect, listing->events[candidates[candidate].event].label) ? 1 : 0);
  }
  return hasher.digest();
}

std::vector<std::vector<std::size_t>> groups_of(const PointKeys& keys) {
  std::vector<std::vector<std::size_t>> groups;
  std::map<Digest, std::size_t> by_key;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const std::optional<Digest>& key = keys[index];
    const std::size_t own = key ? by_key.emplace(*key, groups.size()).first->second : groups.size();
    groups.resize(std::max(groups.size(), own + 1));
    groups[own].push_back(index);
  }
  return groups;
}

Classes list_points(const Search& search, Player& player, const Job& job, const Scenario& scenario, std::size_t step,
                    Fault fault, int beside) {
  Classes points{.step = step, .order = step + beside * scenario.steps.size()};
  const bool lists_beside = beside == kBesideIsA;
  const bool is_first_attempt = scenario.steps[step].injections.empty();
  for (int tries = 0; tries < (is_first_attempt && !lists_beside ? kMostListings : 1); ++tries) {
    points.listing = player.list(
        scenario, step, {.captures = !lists_beside && needs_states(search, fault), .lists_beside = lists_beside});
    if (!points.listing || points.listing->failure.empty()) {
      break;
    }
  }
  if (points.listing) {
    points.candidates = candidates_of(fault, points.listing->events, search.clean_run.vocabulary);
    for (Candidate& candidate : points.candidates) {
      candidate.injection.code = beside == 0 ? candidate.injection.code : beside;
    }
    sort_into_classes(points, search, *job.reductions);
  }
  return points;
}

Trial trial_of(const Trial& base, const Classes& points, const Classes::Class& one, Rank rank, Share share) {
  return {base.account, with_injection(base.scenario, points.step, points.candidates[one.tried].injection),
          std::move(rank), share, true};
}

bool are_all_listed(Search& search, const std::string& account, const Classes& points) {
  if (points.listing && points.listing->failure.empty()) {
    return true;
  }
  search.results.accounts[account].obstacle = {
      fmt::format("its points in step {} could not be listed: {}", points.step + 1,
                  points.listing ? "the run fails with no fault: " + points.listing->failure : "an earlier step fails"),
      "make a run with no fault succeed at its first attempt; `samesink trace` shows the attempts"};
  return false;
}

std::vector<Rank> enter_in_strip(Search& search, const std::string& account, const Classes& points,
                                 const std::vector<std::size_t>& members) {
  std::vector<Rank> entries;
  for (std::size_t first = 0, end = 1; first < members.size(); first = end++) {
    while (end < members.size() && members[end] == members[end - 1] + 1) {
      ++end;
    }
    const Candidate& candidate = points.candidates[members[first]];
    entries.push_back({points.order, members[first]});
    search.results.accounts[account].strip[entries.back()] = {
        .step = points.step + 1,
        .where = name_of(candidate.when()) + " " + points.listing->events[candidate.event].label,
        .count = end - first};
  }
  return entries;
}

std::vector<std::size_t> merge_into(Trial& trial, Classes& points, std::size_t index, const Covered& covered) {
  std::vector<std::size_t> members = points.classes[index].members;
  for (const auto& [other, reduction] : covered) {
    const Classes::Class& one = points.classes[other];
    members.insert(members.end(), one.members.begin(), one.members.end());
    trial.share += one.share;
    points.merged_by[one.tried] = reduction;
  }
  std::ranges::sort(members);
  return members;
}

std::optional<MergedPoint> count_merged(Search& search, const Classes& points, const std::vector<std::size_t>& members,
                                        std::size_t tried) {
  std::optional<MergedPoint> chosen;
  if (members.size() == 1) {
    return chosen;
  }
  for (const std::size_t place : Draw(search.options.seed, "audit", tried).some(members.size(), members.size())) {
    const std::size_t member = members[place];
    if (const Candidate& candidate = points.candidates[member]; member != tried) {
      ++search.saved_by(points.merged_by[member]).points;
      if (!chosen || (candidate.core && !chosen->core)) {
        chosen = {points.step, candidate.injection, points.merged_by[member], candidate.core};
      }
    }
  }
  return chosen;
}

}  // namespace samesink
