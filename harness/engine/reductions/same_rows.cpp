// The hundreds of moments within a transaction are one. A database counts by what recovery makes of its files, and its
// own journalling is no place of its own for a switch, a signal or an error.
//
// That is sound while runs reach those files only through the database's own locking. A run that copies, moves or
// links one, or touches a journal with no lock on the database, can tell the moments apart.

#include <fmt/core.h>

#include <map>
#include <set>

#include "harness/engine/reductions/reduction.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

void keep_only_rows(StatePart& part) {
  if (part.rows) {
    part.content = part.role == StatePart::Role::kDatabase ? part.rows : std::nullopt;
  }
}

/// For each event, how many before it pass `test`.
template <typename Test>
std::vector<std::uint64_t> counts_before(const std::vector<Effect>& events, const Test& test) {
  std::vector<std::uint64_t> counts = {0};
  for (const Effect& effect : events) {
    counts.push_back(counts.back() + (test(effect) ? 1 : 0));
  }
  return counts;
}

PointKeys moments_in_transactions(const Points& points) {
  const std::vector<Effect>& events = points.listing.events;
  const auto own = counts_before(events, [](const Effect& effect) { return !effect.is_bookkeeping(); });
  const auto statements =
      counts_before(events, [](const Effect& effect) { return !effect.is_bookkeeping() || effect.begins_statement; });
  PointKeys keys;
  for (const Candidate& candidate : points.candidates) {
    const Effect& effect = events[candidate.event];
    std::optional<Digest>& key = keys.emplace_back();
    switch (at_point_of(candidate.injection.fault).nature) {
      case AtPoint::Nature::kCrash:
        key = effect.is_bookkeeping() ? points.listing.moment(candidate.event, candidate.when()).key : std::nullopt;
        break;
      case AtPoint::Nature::kFailure:
        // What an error does depends on the code that meets it, which is the same only within one statement.
        if (effect.is_bookkeeping()) {
          key = Hasher().add(statements[candidate.event + 1]).add(effect.path).digest();
        }
        break;
      case AtPoint::Nature::kSignal:
      case AtPoint::Nature::kInterleaving:
        if (!effect.after_mapping) {
          key = Hasher().add(own[candidate.place()]).digest();
        }
        break;
      case AtPoint::Nature::kPowerCut:
        break;
    }
  }
  return keys;
}

std::string bypasses_locking(const Attempt& attempt) {
  std::set<std::pair<int, std::string>> locked;
  for (const auto& [run, effect, fate, mark, when] : attempt.events) {
    if (effect.database.empty() || fate != Event::Fate::kDone) {
      continue;
    }
    const bool on_main = effect.path == effect.database;
    if (on_main && effect.op == Op::kLock) {
      locked.emplace(run, effect.database);
    } else if (on_main && effect.op == Op::kUnlock && effect.size == 0) {
      locked.erase({run, effect.database});
    }
    if (attempt.copied.contains(effect.path) || effect.op == Op::kRename || effect.op == Op::kLink) {
      return fmt::format("a run copied, moved or linked a file of the database {}", effect.database);
    }
    const bool needs_lock = !on_main || effect.op == Op::kWrite || effect.op == Op::kTruncate;
    if (needs_lock && !locked.contains({run, effect.database})) {
      return fmt::format("a run made `{}` with no lock on the database", effect.label);
    }
  }
  return {};
}

}  // namespace

Reduction same_rows_reduction() {
  return {.name = "same-rows",
          .simplify = keep_only_rows,
          .key_points = moments_in_transactions,
          .breach = bypasses_locking};
}

}  // namespace samesink
