#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "adapters/base/text.h"
#include "harness/explain/clues.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

bool clean_run_does(const Clues& clues, const EffectTest& test) {
  return std::ranges::any_of(clues.evidence.clean_attempts,
                             [&](const Attempt& attempt) { return !done_in(&attempt, test).empty(); });
}

bool is_compared(const Clues& clues, const Effect& effect) {
  return !effect.sink.empty() && clues.spec.sink(effect.sink).spec().compare;
}

bool sounds_like_checkpoint(const std::string& name) {
  return mentions_any(
      name, {"checkpoint", "offset", "watermark", "processed", "seen", "state", "cursor", "done", "progress", "applied",
             "marker", "success", "bookmark", "loaded", "dedup", "ack", "manifest", "position"});
}

std::optional<Diagnosis> stale_lock(const Clues& clues) {
  const auto is_lock = [&](const Effect& effect) {
    return mentions_any(effect.label, {"lock", ".pid", "running", "lease", "busy"}) &&
           (effect.op == Op::kCreate || effect.op == Op::kRequest);
  };
  const auto works = [&](const Effect& effect) {
    return clues.lasts(effect) && is_compared(clues, effect) && !is_lock(effect);
  };
  for (const Effect& taken : done_in(clues.struck, is_lock)) {
    const auto releases = [&](const Effect& effect) {
      return (effect.op == Op::kRemove || effect.op == Op::kRename) && effect.path == taken.path;
    };
    const auto takes = [&](const Effect& effect) { return effect.op == Op::kCreate && effect.path == taken.path; };
    const auto meets_it = [&](const Effect& effect) {
      return taken.op == Op::kRequest ? effect.label == taken.label : effect.path == taken.path;
    };
    const bool left_behind =
        taken.op == Op::kRequest || (clean_run_does(clues, releases) &&
                                     done_in(clues.struck, releases).size() < done_in(clues.struck, takes).size());
    const auto later = clues.retry != nullptr ? clues.retry : clues.struck + 1;
    const auto stays_stuck_at_it = [&] {
      return clues.first.symptom == Symptom::kStuck && taken.op == Op::kCreate && done_in(later, releases).empty();
    };
    if (left_behind && later <= &clues.evidence.attempts.back() && !done_in(later, meets_it).empty() &&
        (done_in(later, works).empty() || stays_stuck_at_it())) {
      return Diagnosis{
          "stale-lock", "stale lock",
          fmt::format("The lock taken by `{}` outlives the run that took it, and shuts the next one out.", taken.label),
          "Use a lock that ends with its process, such as flock or an advisory lock, or give it an expiry."};
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> swallowed_error(const Clues& clues) {
  const std::vector<Event>& events = clues.struck->events;
  const auto hit = std::ranges::find(events, Event::Fate::kPrevented, &Event::fate);
  if (clues.retry != nullptr || !clues.has_only({Fault::kOutage, Fault::kHttpError}) || hit == events.end() ||
      clues.first.symptom == Symptom::kStuck || clues.applied_twice()) {
    return std::nullopt;
  }
  return Diagnosis{
      "swallowed-error", "swallowed error",
      fmt::format("`{}` failed, yet the run reported success, so nothing ran it again.", hit->effect.label),
      "Let the error end the run: check each result, and in a shell use `set -e -o pipefail`."};
}

std::optional<Diagnosis> blind_resend(const Clues& clues) {
  const std::vector<Event>& events = clues.struck->events;
  const auto hit = std::ranges::find_if(events, &Event::is_marked);
  if (clues.retry != nullptr || !clues.has_only({Fault::kLostAck}) || !clues.applied_twice() || hit == events.end()) {
    return std::nullopt;
  }
  return Diagnosis{
      "blind-resend", "blind resend",
      fmt::format("`{}` took effect but its reply was lost, and the run sent the work again without checking.",
                  hit->effect.label),
      "Make the check part of the write itself, or repeat the check before sending again."};
}

// Shrinking keeps the second strike only if the trial passes without it.
std::optional<Diagnosis> fragile_recovery(const Clues& clues) {
  if (!clues.evidence.is_minimal || !clues.struck->is_retry) {
    return std::nullopt;
  }
  const auto moves_remains = [&](const Effect& effect) {
    const auto made_it = [&](const Effect& earlier) {
      return (earlier.op == Op::kCreate || earlier.op == Op::kTruncate) && earlier.path == effect.path;
    };
    const auto finishes_it = [&](const Effect& own) { return own.op == Op::kWrite && own.path == effect.path; };
    return effect.op == Op::kRename && !done_in(clues.struck - 1, made_it).empty() &&
           done_in(clues.struck, finishes_it).empty();
  };
  const std::vector<Effect> moves = done_in(clues.struck, moves_remains);
  if (moves.empty()) {
    return std::nullopt;
  }
  return Diagnosis{"fragile-recovery", "fragile recovery",
                   fmt::format("One crash is survived, but the retry's `{}` passes a half-written file off as a good "
                               "one, so a second crash leaves nothing to recover from.",
                               moves.back().label),
                   "Leave the good copy where it is until a complete new file is renamed over it."};
}

std::optional<Diagnosis> missing_sync(const Clues& clues) {
  std::set<std::string> unsynced;
  for (const Attempt* attempt = clues.evidence.attempts.data();
       attempt <= clues.struck && clues.has_only({Fault::kPowerLoss}); ++attempt) {
    for (const Effect& effect : done_in(attempt, [&](const Effect& one) { return !clues.in_database(one); })) {
      const bool was_unsynced = effect.op != Op::kWrite && !effect.is_look() && unsynced.erase(effect.path) > 0;
      if (effect.op == Op::kWrite || (effect.op == Op::kRename && was_unsynced)) {
        unsynced.insert(effect.op == Op::kWrite ? effect.path : effect.target);
      }
    }
  }
  const auto moved_into_place = [&](const Effect& effect) {
    return effect.op == Op::kRename && unsynced.contains(effect.target);
  };
  for (const Attempt* attempt = clues.evidence.attempts.data(); attempt <= clues.struck && !clues.applied_twice();
       ++attempt) {
    if (const std::vector<Effect> renames = done_in(attempt, moved_into_place); !renames.empty()) {
      return Diagnosis{
          "missing-fsync", "missing fsync",
          fmt::format(
              "{} gets its name before its data is synced, so a power cut leaves the name with nothing behind it.",
              renames.back().target),
          "Call fsync on the file before renaming it."};
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> written_in_place(const Clues& clues) {
  const std::vector<Event>& events = clues.struck->events;
  const auto hit = std::ranges::find_if(events, &Event::is_marked);
  const auto opens = [&](const Effect& effect) {
    // A database guards its own writes, except those that first make it.
    const bool unguarded =
        !clues.in_database(effect) || (clues.first.symptom == Symptom::kStuck && effect.op == Op::kCreate &&
                                       effect.path == clues.spec.sink(effect.sink).spec().path);
    return (effect.op == Op::kCreate || effect.op == Op::kTruncate) && unguarded;
  };
  std::vector<Effect> opened = done_in(clues.struck, opens);
  std::ranges::reverse(opened);
  for (const Effect& file : opened) {
    const auto on_it = [&](Op op) {
      return [&file, op](const Effect& effect) { return effect.op == op && effect.path == file.path; };
    };
    const bool cut_short =
        clues.has({Fault::kPowerLoss})
            ? done_in(clues.struck, on_it(Op::kSync)).empty()
            : hit != events.end() && hit->effect.path == file.path &&
                  (hit->effect.op != Op::kWrite || hit->when == When::kDuring || hit->fate != Event::Fate::kDone ||
                   std::ranges::any_of(effects_prevented(clues.evidence, *clues.struck), on_it(Op::kWrite)));
    const auto on_its_like = [&](Op op) {
      return [&file, op](const Effect& effect) {
        return effect.op == op && family_of(effect.path) == family_of(file.path);
      };
    };
    const bool is_final =
        clean_run_does(clues, on_its_like(Op::kWrite)) && !clean_run_does(clues, on_its_like(Op::kRename));
    const bool appended_to =
        !done_in(clues.retry, on_it(Op::kWrite)).empty() && done_in(clues.retry, on_it(Op::kTruncate)).empty();
    const bool trusted =
        file.sink == clues.first.sink || clues.in_database(file) || !done_in(clues.retry, on_it(Op::kRead)).empty();
    if (cut_short && is_final && !appended_to && trusted && (file.op != Op::kCreate || !clues.applied_twice())) {
      return Diagnosis{"file-written-in-place", "file written in place",
                       fmt::format("{} is written under its final name, so a run that stops part-way leaves it "
                                   "incomplete, and it is then taken as it is.",
                                   file.path),
                       "Write a temporary file beside it, sync that, and rename it into place."};
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> torn_append(const Clues& clues) {
  const std::vector<Event>& events = clues.struck->events;
  const auto torn =
      std::ranges::find_if(events, [](const Event& event) { return event.is_marked() && event.when == When::kDuring; });
  if (torn == events.end() || torn->effect.sink != clues.first.sink || clues.in_database(torn->effect) ||
      clues.applied_twice()) {
    return std::nullopt;
  }
  const auto on_it = [&](Op op) {
    return [&, op](const Effect& effect) { return effect.op == op && effect.path == torn->effect.path; };
  };
  if (done_in(clues.retry, on_it(Op::kWrite)).empty() || !done_in(clues.retry, on_it(Op::kTruncate)).empty()) {
    return std::nullopt;
  }
  return Diagnosis{"torn-append", "torn append",
                   fmt::format("A write to {} stops in the middle of a line, and the retry appends to that fragment.",
                               torn->effect.path),
                   "Cut off an unfinished last line before appending, or write a whole file and rename it."};
}

std::optional<Diagnosis> checkpoint_after_data(const Clues& clues) {
  const auto stores = [&](const Effect& effect) { return clues.lasts(effect) && effect.sink == clues.first.sink; };
  const std::vector<Effect> stored = done_in(clues.struck, stores);
  if (!clues.applied_twice() || !clues.evidence.survives_rerun || stored.empty() || clues.retry == nullptr) {
    return std::nullopt;
  }
  // The retry's last lasting effect is what would have told it that the work was done.
  const std::vector<Effect> all = done_in(
      clues.retry, [&](const Effect& effect) { return clues.lasts(effect) && !mentions_any(effect.label, {"lock"}); });
  if (all.size() < 2 || (stores(all.back()) && !clues.in_database(all.back()))) {
    return std::nullopt;
  }
  return Diagnosis{"checkpoint-after-data", "checkpoint after its data",
                   fmt::format("The data reaches {} before the progress is recorded (`{}`), so a run that stops "
                               "between the two does it again.",
                               clues.table, all.back().label),
                   "Commit the checkpoint in the same transaction as the data, or make the write an upsert."};
}

std::optional<Diagnosis> work_skipped(const Clues& clues) {
  const bool retry_did_nothing = clues.lasting_in(clues.retry).empty();
  const bool lacks = clues.first.symptom == Symptom::kMissing || clues.is_off_by_records(-1) ||
                     (clues.first.symptom == Symptom::kChanged && retry_did_nothing);
  const std::vector<Effect> lasting = clues.lasting_in(clues.struck);
  if (!lacks || clues.retry == nullptr || lasting.empty()) {
    return std::nullopt;
  }
  const auto marker = std::find_if(lasting.rbegin(), lasting.rend(), [&](const Effect& effect) {
    const std::string& name = effect.target.empty() ? effect.label : effect.target;
    const bool moves_input = effect.op == Op::kRename && effect.path.find("batch-") != std::string::npos;
    return moves_input || (!is_compared(clues, effect) && effect.op == Op::kRequest) ||
           (sounds_like_checkpoint(name) && !mentions_any(name, {".tmp"}));
  });
  std::vector<std::string> intact;
  std::ranges::transform(clues.intact_tables(), std::back_inserter(intact), &TableCount::table);
  const auto ledger = std::ranges::find_if(intact, sounds_like_checkpoint);
  if (marker != lasting.rend() || ledger != intact.end()) {
    return Diagnosis{
        "checkpoint-before-data", "checkpoint before its data",
        fmt::format(
            "Progress is recorded ({}) before the data is safe in {}, so the retry skips work that never got there.",
            marker != lasting.rend() ? "`" + marker->label + "`" : *ledger, clues.table),
        "Record progress in the same transaction as the data, or after an idempotent write."};
  }
  if (intact.empty() || !is_compared(clues, lasting.back())) {
    return std::nullopt;
  }
  return Diagnosis{"partial-success", "partial success",
                   fmt::format("{} is committed apart from {}, and the retry takes the first as proof of both.",
                               intact.front(), clues.table),
                   "Write both in one transaction, or make each write safe to repeat and repeat them all."};
}

}  // namespace

std::optional<Diagnosis> diagnose_interruption(const Clues& clues) {
  if (!clues.interrupted() || clues.struck == nullptr) {
    return std::nullopt;
  }
  const bool resends = clues.first.symptom == Symptom::kDuplicate && clues.is_http();
  for (const auto pattern : {stale_lock, blind_resend, swallowed_error, fragile_recovery, missing_sync,
                             written_in_place, torn_append, checkpoint_after_data, work_skipped}) {
    if (std::optional<Diagnosis> diagnosis = resends ? std::nullopt : pattern(clues)) {
      return diagnosis;
    }
  }
  return std::nullopt;
}

}  // namespace samesink
