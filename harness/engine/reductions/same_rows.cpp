// The hundreds of moments within a transaction are one. A database counts by what recovery makes of its files, and its
// own journalling is no place of its own for a switch, a signal or an error.
//
// That is sound while runs reach those files only through the database's own locking. A run that copies, moves or
// links one, or touches a journal with no lock on the database, can tell the moments apart.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/engine/reductions/reduction.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

void keep_only_rows(StatePart& part) {
  if (part.rows && part.role == StatePart::Role::kDatabase) {
    part.content = part.rows;
  } else if (part.rows && part.content) {
    // That a journal is there still counts: recovery removes it, which changes the time of its folder.
    part.content = Digest{};
  }
}

/// Whether each event ends a stretch of moments that are alike. Of a database's own effects, those do that show in a
/// time which any run may ask for: its folder's, when a journal comes or goes; and its own, at the first and the last
/// write of a transaction. So does a `stat` with no lock, which the pipeline itself may have made.
std::vector<bool> boundaries_among(const std::vector<Effect>& events) {
  std::vector<bool> boundaries(events.size());
  std::optional<std::size_t> last_write;
  std::map<std::string, bool> locked;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const Effect& effect = events[index];
    if (effect.path == effect.database && (effect.op == Op::kLock || (effect.op == Op::kUnlock && effect.size == 0))) {
      locked[effect.database] = effect.op == Op::kLock;
    }
    const bool may_be_pipelines = effect.op == Op::kStat && !effect.continues && !locked[effect.database];
    boundaries[index] = !effect.is_bookkeeping() || effect.changes_names() || may_be_pipelines;
    if (boundaries[index] && last_write) {
      boundaries[*std::exchange(last_write, std::nullopt)] = true;
    } else if (!boundaries[index] && effect.op == Op::kWrite && effect.path == effect.database) {
      boundaries[index] = !std::exchange(last_write, index);
    }
  }
  return boundaries;
}

PointKeys moments_in_transactions(const Points& points) {
  const std::vector<Effect>& events = points.listing.events;
  const std::vector<bool> boundaries = boundaries_among(events);
  // For each place, how many boundaries and how many statements come before it.
  std::vector<std::uint64_t> own = {0};
  std::vector<std::uint64_t> statements = {0};
  for (std::size_t index = 0; index < events.size(); ++index) {
    own.push_back(own.back() + (boundaries[index] ? 1 : 0));
    statements.push_back(statements.back() + (events[index].begins_statement ? 1 : 0));
  }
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
          key = Hasher().add(own[candidate.event]).add(statements[candidate.event + 1]).add(effect.path).digest();
        }
        break;
      case AtPoint::Nature::kSignal:
      case AtPoint::Nature::kInterleaving:
        if (!effect.after_mapping) {
          key = Hasher().add(own[candidate.place()]).digest();
        }
        break;
      case AtPoint::Nature::kOvertaking:
      case AtPoint::Nature::kPowerCut:
        break;
    }
  }
  return keys;
}

std::string bypasses_locking(const Attempt& attempt) {
  // By run and database: how many of the run's processes have a lock on it.
  std::map<std::pair<int, std::string>, int> holders;
  for (const auto& [run, effect, fate, mark, when] : attempt.events) {
    if (effect.database.empty() || fate != Event::Fate::kDone) {
      continue;
    }
    const bool on_main = effect.path == effect.database;
    int& held = holders[{run, effect.database}];
    if (on_main && effect.op == Op::kLock) {
      held += held == 0 || (!effect.internal && !effect.exclusive) ? 1 : 0;
    } else if (on_main && effect.op == Op::kUnlock && effect.size == 0) {
      held = std::max(held - 1, 0);
    }
    if (attempt.copied.contains(effect.path) || effect.op == Op::kRename || effect.op == Op::kLink) {
      return fmt::format("a run copied, moved or linked a file of the database {}", effect.database);
    }
    const bool needs_lock = !on_main || effect.op == Op::kWrite || effect.op == Op::kTruncate;
    if (needs_lock && held == 0) {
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
