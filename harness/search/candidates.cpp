#include "harness/search/candidates.h"

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"
#include "harness/trial/striker.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

std::optional<Digest> fingerprint_of(const StatePtr& state) {
  return state ? std::optional(state->fingerprint) : std::nullopt;
}

bool sees_delivery(const Effect& effect, Lane& lane) {
  const std::vector<SourceSpec>& sources = lane.setting().spec.sources;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const SourceSpec& source = sources[index];
    const std::string place = lane.layout().name_of(lane.courier().place_of(index));
    const bool on_files =
        effect.op != Op::kRequest && (place == "." || is_within(effect.path, place) || is_within(place, effect.path) ||
                                      is_within(effect.target, place));
    const bool mtimes_matter = source.pace && effect.changes_file();
    if (mtimes_matter || (source.mode == SourceMode::kTable ? effect.sink == source.into_sink && !effect.session_only
                                                            : accumulates(source.mode) && on_files)) {
      return true;
    }
  }
  return false;
}

}  // namespace

PointNamer::PointNamer(const Vocabulary& vocabulary, std::vector<std::string> labels)
    : vocabulary_(vocabulary), labels_(std::move(labels)) {}

Point PointNamer::point_at(std::size_t index, When when) {
  const auto [entry, is_new] = matches_.try_emplace(vocabulary_.glob_for(labels_[index]));
  auto& [glob, matches] = *entry;
  for (std::size_t other = 0; is_new && other < labels_.size(); ++other) {
    if (glob_matches(glob, labels_[other])) {
      matches.push_back(other);
    }
  }
  return {when, glob, static_cast<std::size_t>(std::ranges::lower_bound(matches, index) - matches.begin()) + 1};
}

Sight sight_for(Fault fault) { return stops_at_looks(fault) ? Sight::kLooks : Sight::kEffects; }

std::vector<Candidate> candidates_of(Fault fault, const Survey& survey, const Vocabulary& vocabulary, Lane& lane) {
  std::vector<std::size_t> strikable;
  std::vector<std::string> labels;
  for (std::size_t index = 0; index < survey.sightings.size(); ++index) {
    const Survey::Sighting& sighting = survey.sightings[index];
    if (!sighting.implied && can_strike(fault, sighting.effect, lane.setting().spec)) {
      strikable.push_back(index);
      labels.push_back(sighting.effect.label);
    }
  }
  PointNamer namer(vocabulary, std::move(labels));
  std::vector<Candidate> candidates;
  const bool lets_a_batch_land = brings_next_delivery(fault) && !is_race(fault);
  std::uint64_t epoch = 0;
  for (std::size_t place = 0; place < strikable.size(); ++place) {
    const Survey::Sighting& sighting = survey.sightings[strikable[place]];
    const Site site{.effect = sighting.effect,
                    .is_first = place == 0,
                    .is_last = place + 1 == strikable.size(),
                    .synced = sighting.synced,
                    .starts_afresh = sighting.starts_afresh,
                    .sees_delivery = lets_a_batch_land && sees_delivery(sighting.effect, lane),
                    .before = fingerprint_of(sighting.before),
                    .during = fingerprint_of(sighting.during),
                    .after = fingerprint_of(sighting.after)};
    for (const Opening& opening : at_point_of(fault).openings(site, epoch)) {
      candidates.push_back({.strike = {fault, {namer.point_at(place, opening.when)}, opening.code},
                            .label = sighting.effect.label,
                            .sighting = strikable[place],
                            .sameness = opening.sameness,
                            .likely = opening.likely});
    }
  }
  return candidates;
}

}  // namespace samesink
