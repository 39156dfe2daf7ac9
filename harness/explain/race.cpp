#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

/// A staging table that the spec leaves out, or a temporary file that both runs changed. Empty if there is none.
std::string shared_scratch(const Clues& clues) {
  const auto is_scratch = [](const std::string& name) {
    return mentions_any(name, {"staging", "stage", "stg", "tmp", "temp", "scratch"});
  };
  std::array<std::set<std::string>, 2> changed;
  for (const Event& event : clues.struck->events) {
    if (event.effect.changes_file() && event.fate == Event::Fate::kDone && is_scratch(event.effect.path)) {
      changed.at(event.run).insert(event.effect.path);
    }
  }
  // A checkpoint's own temporary file holds none of the data.
  for (const Event& event : clues.struck->events) {
    const Effect& effect = event.effect;
    const bool feeds_sink = effect.op == Op::kRead || (!effect.sink.empty() && effect.sink == clues.first.sink);
    if (feeds_sink && changed[0].contains(effect.path) && changed[1].contains(effect.path)) {
      return effect.path;
    }
  }
  std::vector<std::string> tables;
  if (!clues.first.sink.empty()) {
    tables = clues.spec.sink(clues.first.sink).spec().rules.exclude;
  }
  std::ranges::transform(clues.evidence.clean_tables, std::back_inserter(tables), &TableCount::table);
  const auto table = std::ranges::find_if(tables, is_scratch);
  return table == tables.end() || table->ends_with(clues.table) ? "" : *table;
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

}  // namespace

std::optional<Diagnosis> diagnose_race(const Clues& clues) {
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
      clues.is_http()) {
    return std::nullopt;
  }
  return Diagnosis{
      "check-then-insert-race", "check-then-insert race",
      fmt::format("Each run finds the work not yet done before the other has recorded it, so both write to {}.",
                  clues.table),
      "Let a unique key decide within the write, or hold one lock from the check to the commit."};
}

}  // namespace samesink
