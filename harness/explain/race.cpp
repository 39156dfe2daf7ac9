#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "harness/explain/clues.h"
#include "harness/explain/transactions.h"

namespace samesink {
namespace {

/// Whether `run` starts the file afresh and later takes from it, and the other run changes it in between.
bool is_disturbed_in(const Clues& clues, const std::string& path, int run) {
  bool started = false;
  bool disturbed = false;
  for (const Event& event : clues.struck->events) {
    const Effect& effect = event.effect;
    if (effect.path != path || event.fate != Event::Fate::kDone || effect.continues) {
      continue;
    }
    const bool takes = effect.op == Op::kRead || (effect.op == Op::kRename && effect.sink == clues.first.sink);
    if (event.run != run) {
      disturbed = disturbed || (started && effect.changes_file());
    } else if (takes && (!started || disturbed)) {
      // What a run reads before it has written is state that it keeps, such as a checkpoint.
      return started;
    } else {
      started = started || effect.op == Op::kCreate || effect.op == Op::kTruncate || effect.op == Op::kRemove;
    }
  }
  return false;
}

/// A file or a table that each run fills and then takes its data from. Empty if there is none.
std::string shared_scratch(const Clues& clues) {
  const auto starts_file = [&](const Effect& effect) {
    return (effect.op == Op::kCreate || effect.op == Op::kTruncate) && !clues.in_database(effect);
  };
  for (const Effect& effect : done_in(clues.struck, starts_file)) {
    if (is_disturbed_in(clues, effect.path, 0) || is_disturbed_in(clues, effect.path, 1)) {
      return effect.path;
    }
  }
  return staging_table(clues);
}

/// Whether, in the sink that differs, run A read, then run B wrote, and then run A wrote.
bool writes_on_a_stale_read(const Clues& clues) {
  const std::vector<Event>& events = clues.struck->events;
  const auto next = [&](auto from, int run, bool writes) {
    return std::find_if(from, events.end(), [&](const Event& event) {
      const Effect& effect = event.effect;
      const bool reads = effect.op == Op::kRead || (effect.reads_only && !effect.session_only);
      return event.run == run && event.fate == Event::Fate::kDone && effect.sink == clues.first.sink &&
             (writes ? clues.lasts(effect) : reads);
    });
  };
  return next(next(next(events.begin(), 0, false), 1, true), 0, true) != events.end();
}

/// A file that one run made in the sink that differs, and that the other removed without having read it.
std::optional<Event> removal_unread(const Clues& clues) {
  std::array<std::set<std::string>, 2> made;
  std::array<std::set<std::string>, 2> read;
  for (const Event& event : clues.struck->events) {
    const Effect& effect = event.effect;
    if (event.fate != Event::Fate::kDone || effect.sink != clues.first.sink) {
      continue;
    }
    if (effect.op == Op::kRemove && made.at(1 - event.run).contains(effect.path) &&
        !read.at(event.run).contains(effect.path)) {
      return event;
    }
    if (effect.op == Op::kRead) {
      read.at(event.run).insert(effect.path);
    } else if (effect.op == Op::kCreate || effect.op == Op::kRename) {
      made.at(event.run).insert(effect.resulting_path());
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> removed_unread(const Clues& clues) {
  const std::optional<Event> removal = clues.first.symptom == Symptom::kMissing ? removal_unread(clues) : std::nullopt;
  if (!removal || clues.struck->programs.at(removal->run) != Program::kBeside) {
    return std::nullopt;
  }
  return Diagnosis{"removed-unread", "removed unread",
                   fmt::format("`beside` removes {}, which the run has just published, without having read it.",
                               removal->effect.path),
                   "List the files once, and remove only those that were merged."};
}

}  // namespace

std::optional<Diagnosis> diagnose_race(const Clues& clues) {
  if (clues.struck == nullptr) {
    return std::nullopt;
  }
  if (clues.has_only({Fault::kConcurrent}) && clues.struck->programs[0] != clues.struck->programs[1]) {
    return removed_unread(clues);
  }
  const bool needs_two_runs =
      clues.has_only({Fault::kOverlap}) || (clues.has_only({Fault::kConcurrent}) && clues.evidence.survives_rerun);
  if (const std::string shared = needs_two_runs ? shared_scratch(clues) : ""; !shared.empty()) {
    return Diagnosis{
        "shared-staging-area", "shared staging area",
        fmt::format("Both runs work through {}, so each clears, adds to or publishes what the other put there.",
                    shared),
        "Give each run its own (a temporary table, a random name), or hold one lock for the whole run."};
  }
  const bool lacks = clues.first.symptom == Symptom::kChanged || clues.first.symptom == Symptom::kMissing;
  if (needs_two_runs && lacks && !clues.applied_twice() && writes_on_a_stale_read(clues)) {
    return Diagnosis{
        "lost-update", "lost update",
        fmt::format("Run A writes to {} from what it read before run B wrote, and so undoes B's work.", clues.table),
        "Read and write in one atomic step (a transaction, a script), or hold one lock across both."};
  }
  if (!clues.has_only({Fault::kConcurrent}) || !clues.applied_twice() || !clues.evidence.survives_rerun ||
      clues.is_http() || may_stage(clues)) {
    return std::nullopt;
  }
  return Diagnosis{
      "check-then-insert-race", "check-then-insert race",
      fmt::format("Each run finds the work not yet done before the other has recorded it, so both write to {}.",
                  clues.table),
      "Let a unique key decide within the write, or hold one lock from the check to the commit."};
}

}  // namespace samesink
