// What happens to a source, or to the place that a run has reached in it, between runs or during one.

#include <fmt/core.h>

#include <algorithm>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

/// As a run does that clears marks there, and has no cursor.
bool changes_its_source(const Clues& clues) {
  return clean_run_does(clues, [&](const Effect& effect) {
    return effect.commits && effect.sink != clues.first.sink &&
           std::ranges::count(clues.spec.sources, effect.sink, &SourceSpec::into_sink) > 0;
  });
}

}  // namespace

std::optional<Diagnosis> diagnose_changing_source(const Clues& clues) {
  const bool is_stale = clues.lacks_work() || clues.first.symptom == Symptom::kChanged;
  if (clues.has_only({Fault::kSlowCommit}) && is_stale) {
    return Diagnosis{"cursor-passes-an-open-transaction", "cursor passes an open transaction",
                     fmt::format("Rows take their ids and times before they commit, so a run moves past those that "
                                 "are still to appear, and they never reach {}.",
                                 clues.table),
                     "Mark rows as they are taken, or look back further than any transaction lasts."};
  }
  if (clues.has_only({Fault::kRotate}) && (clues.lacks_work() || clues.first.symptom == Symptom::kStuck)) {
    return Diagnosis{
        "rotation-missed", "rotation missed",
        "The run goes on from its place in the old log, and so never reads the start of the new one.",
        "Open the log by its name, keep a checksum of what has been read, and start again when it does not match."};
  }
  if (clues.has_only({Fault::kTrickle}) && !clues.applied_twice()) {
    return Diagnosis{
        "half-a-record", "half a record",
        "A record that is still being written is taken as it stands, or passed over, and never read whole.",
        "Read only up to the log's last line break, and leave the rest for the next run."};
  }
  if (clues.has_only({Fault::kRewind}) && clues.applied_twice()) {
    return Diagnosis{"state-older-than-its-sink", "state older than its sink",
                     fmt::format("Only files outside {} say what has been written there, so an old copy of them makes "
                                 "the run write it again.",
                                 clues.table),
                     "Keep the position in the sink, or make the write an upsert."};
  }
  if (clues.has_only({Fault::kArrive}) && is_stale && !clues.applied_twice() &&
      std::ranges::all_of(clues.spec.sources, &SourceSpec::upserts) && !changes_its_source(clues)) {
    return Diagnosis{"cursor-passes-a-change", "cursor passes a change",
                     fmt::format("The source changes while a run reads it, and no later run copies to {} what that "
                                 "one missed.",
                                 clues.table),
                     "Page by the last time and key that were read, and save that as the cursor: not an offset, and "
                     "not the clock."};
  }
  return std::nullopt;
}

}  // namespace samesink
