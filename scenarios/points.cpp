#include "scenarios/points.h"

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

/// For each of `sites`, whether a fault's core lies on both sides of it.
std::vector<bool> central_among(const std::vector<std::size_t>& sites, const std::vector<Effect>& events,
                                const Vocabulary& vocabulary) {
  std::vector<bool> central(sites.size());
  std::map<std::string, std::size_t> last_of_kind;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    if (const Effect& effect = events[sites[site]]; !effect.is_look()) {
      const bool is_first = last_of_kind.insert_or_assign(vocabulary.glob_for(effect.label), site).second;
      central[site] = is_first || effect.publishes();
    }
  }
  for (const auto& [kind, site] : last_of_kind) {
    central[site] = true;
  }
  return central;
}

}  // namespace

std::vector<Candidate> candidates_of(Fault fault, const std::vector<Effect>& events, const Vocabulary& vocabulary) {
  std::vector<std::size_t> sites;
  std::vector<std::string> labels;
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (can_strike(fault, events[index])) {
      sites.push_back(index);
      labels.push_back(events[index].label);
    }
  }
  const std::vector<bool> central = central_among(sites, events, vocabulary);
  const auto has_central_side = [&](std::size_t gap) {
    return (gap > 0 && central[gap - 1]) || (gap < central.size() && central[gap]);
  };
  // Threads come in any order, so counting would not find the same one's effect again.
  PointNamer namer(vocabulary, std::move(labels), at_point_of(fault).nature == AtPoint::Nature::kOvertaking);
  std::vector<Candidate> candidates;
  Point after_effect{When::kBefore, "*", 1};
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const bool is_look = events[sites[site]].is_look();
    for (const Opening& opening :
         at_point_of(fault).openings({events[sites[site]], site == 0, site + 1 == sites.size()})) {
      if (opening.when == When::kBefore && events[sites[site]].began_earlier) {
        continue;
      }
      const std::size_t gap = opening.when == When::kBefore ? site : site + 1;
      candidates.push_back({.injection = {fault, {namer.point_at(site, opening.when)}, opening.code},
                            .event = sites[site],
                            .core = opening.when != When::kDuring && has_central_side(gap),
                            .instead = is_look ? std::optional(after_effect) : std::nullopt});
    }
    after_effect = is_look ? after_effect : namer.point_at(site, When::kAfter);
  }
  // A run that only looks has a first moment at least.
  if (!candidates.empty() && std::ranges::none_of(candidates, &Candidate::core)) {
    candidates.front().core = true;
  }
  return candidates;
}

PointNamer::PointNamer(const Vocabulary& vocabulary, std::vector<std::string> labels, bool exactly)
    : vocabulary_(vocabulary), labels_(std::move(labels)), exactly_(exactly) {}

Point PointNamer::point_at(std::size_t index, When when) {
  const std::string& label = labels_[index];
  const auto [entry, is_new] =
      matches_.try_emplace(exactly_ && vocabulary_.has(label) ? glob_escape(label) : vocabulary_.glob_for(label));
  auto& [glob, matches] = *entry;
  for (std::size_t other = 0; is_new && other < labels_.size(); ++other) {
    if (glob_matches(glob, labels_[other])) {
      matches.push_back(other);
    }
  }
  return {when, glob, static_cast<std::size_t>(std::ranges::lower_bound(matches, index) - matches.begin()) + 1};
}

}  // namespace samesink
