#include "harness/search/candidates.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "harness/trial/striker.h"
#include "scenarios/text.h"

namespace samesink {
namespace {

using Sighting = Survey::Sighting;

constexpr std::uint64_t kSmallestPage = 512;

class Collector {
 public:
  Collector(Fault fault, const Survey& survey, const Vocabulary& vocabulary, Lane& lane)
      : fault_(fault),
        sightings_(survey.sightings),
        lane_(lane),
        spec_(lane.setting().spec),
        namer_(vocabulary, strikable_labels()) {}

  std::vector<Candidate> collect() {
    for (place_ = 0; place_ < strikable_.size(); ++place_) {
      const Sighting& sighting = sightings_[strikable_[place_]];
      switch (fault_) {
        case Fault::kKill:
          add_kills(sighting);
          break;
        case Fault::kPowerLoss:
          add_power_losses(sighting);
          break;
        case Fault::kArrive:
          add_arrivals(sighting);
          break;
        case Fault::kOutage:
        case Fault::kLostAck:
        case Fault::kHttpError:
          add_failures(sighting);
          break;
        default:
          add_pauses(sighting);
      }
    }
    return std::move(found_);
  }

 private:
  std::vector<std::string> strikable_labels() {
    std::vector<std::string> labels;
    for (std::size_t index = 0; index < sightings_.size(); ++index) {
      if (!sightings_[index].implied && can_strike(fault_, sightings_[index].effect, spec_)) {
        strikable_.push_back(index);
        labels.push_back(sightings_[index].effect.label);
      }
    }
    return labels;
  }

  [[nodiscard]] bool is_last() const { return place_ + 1 == strikable_.size(); }

  Candidate& add(When when, int code = 0) {
    const Effect& effect = sightings_[strikable_[place_]].effect;
    return found_.emplace_back(
        Candidate{.strike = {fault_, {namer_.point_at(place_, when)}, code},
                  .label = effect.label,
                  .sighting = strikable_[place_],
                  .likely = when == When::kAfter && (effect.commits || effect.op == Op::kRename)});
  }

  static std::optional<Digest> fingerprint_of(const StatePtr& state) {
    return state ? std::optional(state->fingerprint) : std::nullopt;
  }

  /// A kill before an effect leaves what one after the previous effect does, so it is no point of its own.
  void add_kills(const Sighting& sighting) {
    if (sighting.starts_afresh) {
      add(When::kBefore).sameness = fingerprint_of(sighting.before);
    }
    if (Tear::is_possible(sighting.effect)) {
      add(When::kDuring).sameness = fingerprint_of(sighting.during);
    }
    add(When::kAfter).sameness = fingerprint_of(sighting.after);
  }

  /// An unsynced write is lost whole, so a power cut after it is the same as one before it.
  void add_power_losses(const Sighting& sighting) {
    if (place_ == 0) {
      add(When::kBefore).sameness = Hasher().add(epoch_).digest();
    }
    epoch_ += sighting.effect.op != Op::kWrite || sighting.synced ? 1 : 0;
    add(When::kAfter).sameness = Hasher().add(epoch_).digest();
  }

  /// A failure's consequences depend on the code that meets it. Only within a database's own protocol is that the
  /// same code each time.
  void add_failures(const Sighting& sighting) {
    const Effect& effect = sighting.effect;
    if (fault_ == Fault::kHttpError) {
      std::ranges::for_each(std::array{429, 503, 504}, [&](int status) { add(When::kBefore, status); });
      return;
    }
    const bool needs_room = effect.op == Op::kCreate || effect.op == Op::kWrite || effect.op == Op::kLink;
    const int code = effect.op == Op::kRequest ? 0 : (needs_room ? ENOSPC : EIO);
    Candidate& candidate = add(fault_ == Fault::kLostAck ? When::kAfter : When::kBefore, code);
    if (sighting.internal && !effect.commits && sighting.before) {
      candidate.sameness = Hasher().add(epoch_).add(sighting.before->fingerprint).add(effect.path).digest();
    }
    // Each page in a journal may be another statement's, with other error handling around it.
    const bool journals_page = effect.op == Op::kWrite && effect.offset > 0 && effect.size >= kSmallestPage &&
                               effect.path.ends_with("-journal");
    epoch_ += !candidate.sameness || journals_page ? 1 : 0;
    candidate.likely = effect.commits;
  }

  void add_pauses(const Sighting& sighting) {
    // A race has the locks around a commit to stop at, and a signal has only the commit.
    if (!sighting.internal || place_ == 0 || (fault_ == Fault::kTerminate && sighting.effect.commits)) {
      add(When::kBefore);
    }
    if (is_last()) {
      add(When::kAfter);
    }
  }

  /// A delivery commutes with whatever does not look at it, so it need only land once between two things that do.
  void add_arrivals(const Sighting& sighting) {
    if (!sighting.internal || place_ == 0) {
      add(When::kBefore).sameness = Hasher().add(epoch_).digest();
    }
    const bool mtimes_matter = std::ranges::any_of(spec_.sources, &SourceSpec::pace) && sighting.effect.changes_file();
    epoch_ += mtimes_matter || sees_delivery(sighting.effect) ? 1 : 0;
    if (is_last()) {
      add(When::kAfter).sameness = Hasher().add(epoch_).digest();
    }
  }

  [[nodiscard]] bool sees_delivery(const Effect& effect) const {
    for (std::size_t index = 0; index < spec_.sources.size(); ++index) {
      const SourceSpec& source = spec_.sources[index];
      const std::string place = lane_.layout().name_of(lane_.courier().place_of(index));
      const bool on_files =
          effect.op != Op::kRequest && (place == "." || is_within(effect.path, place) ||
                                        is_within(place, effect.path) || is_within(effect.target, place));
      if (source.mode == SourceMode::kTable ? effect.sink == source.into_sink && !effect.session_only
                                            : accumulates(source.mode) && on_files) {
        return true;
      }
    }
    return false;
  }

  Fault fault_;
  const std::vector<Sighting>& sightings_;
  Lane& lane_;
  const Spec& spec_;
  std::vector<std::size_t> strikable_;
  PointNamer namer_;
  std::size_t place_ = 0;
  std::uint64_t epoch_ = 0;  ///< Counts the events so far that set the points before them apart from those after.
  std::vector<Candidate> found_;
};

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
  return Collector(fault, survey, vocabulary, lane).collect();
}

}  // namespace samesink
