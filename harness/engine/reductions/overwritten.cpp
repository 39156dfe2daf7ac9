// A retry that writes a file anew, with no look at it first, ends alike whatever a crash left in that file. So one
// retry stands for all the crashes whose states differ only in files that it was seen to overwrite.
//
// That is sound while runs do not go by the size of a folder that they are still filling, or by whether its time moves.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "adapters/base/text.h"
#include "harness/engine/reductions/reduction.h"

namespace samesink {
namespace {

class OverwrittenFiles {
 public:
  explicit OverwrittenFiles(const Listing& retry) {
    for (const Effect& effect : retry.events) {
      named_.insert(effect.links.begin(), effect.links.end());
      if (effect.replaces && effect.path != effect.target && !is_shown(effect.resulting_path())) {
        files_.emplace(effect.resulting_path(), effect.permissions);
      }
      named_.insert({effect.path, effect.target});
      if (effect.op == Op::kList) {
        listed_.insert(effect.path);
      } else if (effect.op == Op::kStat) {
        asked_about_.insert(effect.path);
      } else if (effect.op == Op::kRename || effect.op == Op::kRemove) {
        moved_.insert({effect.path, effect.target});
      }
      for (const std::string& folder : folders_dated_by(effect)) {
        last_names_[folder] = effect.resulting_path();
      }
    }
  }

  /// Whether the retry leaves no trace of an event of the crashed run.
  [[nodiscard]] bool undo(const Effect& effect) const {
    if (effect.after_mapping || effect.is_on_server()) {
      return false;
    }
    if (effect.is_look() || effect.op == Op::kSync) {
      return true;
    }
    // The retry must go on to change the folder whether or not this has happened, or the folder's time would tell.
    const auto changes_again = [&](const std::string& folder) {
      return last_names_.contains(folder) && last_names_.at(folder) != effect.resulting_path();
    };
    const auto file = files_.find(effect.resulting_path());
    return file != files_.end() && files_.contains(effect.path) &&
           (effect.replaces ? effect.permissions == file->second
                            : effect.op == Op::kWrite || effect.op == Op::kTruncate) &&
           std::ranges::all_of(folders_dated_by(effect), changes_again);
  }

  /// Those whose times the retry could hold against each other.
  [[nodiscard]] std::set<std::string> comparable_among(std::set<std::string> folders) const {
    std::erase_if(folders, [&](const std::string& folder) { return !asked_about_.contains(folder); });
    return folders;
  }

 private:
  [[nodiscard]] bool is_shown(const std::string& path) const {
    for (std::size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
      if (moved_.contains(path.substr(0, end))) {
        return true;
      }
    }
    // A path that leads through a file fails in another way than one through nothing.
    const auto below = named_.lower_bound(path + "/");
    return named_.contains(path) || (below != named_.end() && is_within(*below, path)) ||
           listed_.contains(folder_of(path));
  }

  std::map<std::string, std::uint32_t> files_;  ///< With their permissions.
  std::set<std::string> named_;
  std::set<std::string> listed_;
  std::set<std::string> asked_about_;
  std::set<std::string> moved_;
  std::map<std::string, std::string> last_names_;  ///< Of each folder: the name that the retry gave or took last.
};

PointKeys among_overwritten(const Points& points, const Listing& retry, std::size_t least_effects) {
  const OverwrittenFiles files(retry);
  // For each place, the number of its stretch of events that are undone; and for each stretch, its effects.
  std::vector<std::size_t> stretch_at = {0};
  std::vector<std::size_t> effects = {0};
  // A folder's first change in a stretch puts its time after all that came before.
  std::set<std::string> dated;
  // A later one may put it after another folder's again.
  std::set<std::string> newest;
  for (const Effect& effect : points.listing.events) {
    const std::vector<std::string> own = folders_dated_by(effect);
    const std::set<std::string> folders(own.begin(), own.end());
    const std::set<std::string> comparable = files.comparable_among(folders);
    const bool keeps_order = comparable.empty() || std::exchange(newest, comparable) == comparable;
    const bool is_undone = files.undo(effect);
    if (is_undone && keeps_order && std::ranges::includes(dated, folders)) {
      effects.back() += effect.is_look() ? 0 : 1;
    } else {
      effects.push_back(0);
    }
    if (!is_undone) {
      dated.clear();
    }
    dated.insert(folders.begin(), folders.end());
    stretch_at.push_back(effects.size() - 1);
  }
  PointKeys keys;
  for (const Candidate& candidate : points.candidates) {
    const std::size_t stretch = stretch_at[candidate.place()];
    const bool is_inside = candidate.when() != When::kDuring || stretch == stretch_at[candidate.event];
    // Only a state that has a key is known to hold all that the crash leaves.
    const bool is_keyed = is_inside && !points.listing.events[candidate.event].after_mapping &&
                          effects[stretch] >= least_effects &&
                          points.listing.moment(candidate.event, candidate.when()).key;
    keys.push_back(is_keyed ? std::optional(Hasher().add(stretch).digest()) : std::nullopt);
  }
  return keys;
}

}  // namespace

Reduction overwritten_reduction(std::size_t least_effects) {
  return {.name = "overwritten", .key_by_retry = [=](const Points& points, const Listing& retry) {
            return among_overwritten(points, retry, least_effects);
          }};
}

}  // namespace samesink
