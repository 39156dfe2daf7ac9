#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/engine/search/search.h"

namespace samesink {

/// A worker that takes over fewer crashes than this does better to make each than to watch their attempt again.
inline constexpr std::size_t kWorthCapturing = 4;

/// The points of one fault in one attempt, sorted into classes that end alike.
struct Classes {
  struct Class {
    std::vector<std::size_t> members;  ///< Places in `candidates`, in order.
    std::size_t tried = 0;             ///< The member that tells the story best.
    Share share;
    std::optional<Digest> key;
  };

  std::size_t step = 0;
  std::size_t order = 0;  ///< Among the fault's listings. A step has more than one if `beside` is raced.
  std::shared_ptr<const Listing> listing;  ///< Null if the scenario did not get that far.
  std::vector<Candidate> candidates;
  std::vector<std::string> merged_by;  ///< For each candidate, the reduction that gave its key.
  std::vector<Class> classes;

  /// A candidate's key among `keys`, joined with what `[[accept]]` makes of it. That is matched point by point, so only
  /// points that its entries treat alike may be merged.
  [[nodiscard]] std::optional<Digest> key_of(std::size_t candidate, const PointKeys& keys, const Spec& spec) const;
};

/// Places in `keys`, in order: together where their keys are equal, and alone where they have none.
[[nodiscard]] std::vector<std::vector<std::size_t>> groups_of(const PointKeys& keys);

/// For a job's `work`: watches the attempt that follows `scenario`'s injections in `step`. A first attempt that fails
/// is watched again, since it has no fault to fail by. `beside` is the code of a race that it is a run of.
[[nodiscard]] Classes list_points(const Search& search, Player& player, const Job& job, const Scenario& scenario,
                                  std::size_t step, Fault fault, int beside = 0);

/// `base`, with the point that stands for `one`.
[[nodiscard]] Trial trial_of(const Trial& base, const Classes& points, const Classes::Class& one, Rank rank,
                             Share share);

// For a job's `Then`.

/// False, with the account's obstacle set, unless the points are those of an attempt that succeeded.
[[nodiscard]] bool are_all_listed(Search& search, const std::string& account, const Classes& points);

/// Enters `members` in the account's strip, neighbours as one entry.
[[nodiscard]] std::vector<Rank> enter_in_strip(Search& search, const std::string& account, const Classes& points,
                                               const std::vector<std::size_t>& members);

/// Classes that another's trial stands for, and by which reduction.
using Covered = std::map<std::size_t, std::string>;

/// Adds their shares to `trial`, which is that of class `index`. Returns the members of them all, in order.
[[nodiscard]] std::vector<std::size_t> merge_into(Trial& trial, Classes& points, std::size_t index,
                                                  const Covered& covered);

/// Counts as saved all `members` but `tried`, and returns a seeded one of them for the audit, a core's if there is one.
[[nodiscard]] std::optional<MergedPoint> count_merged(Search& search, const Classes& points,
                                                      const std::vector<std::size_t>& members, std::size_t tried);

}  // namespace samesink
