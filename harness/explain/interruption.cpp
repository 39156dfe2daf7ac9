#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/explain/clues.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

std::optional<Diagnosis> swallowed_error(const Clues& clues) {
  const std::vector<Event>& events = clues.struck->events;
  const auto hit = std::ranges::find(events, Event::Fate::kPrevented, &Event::fate);
  if (clues.retry != nullptr || !clues.has_only({Fault::kOutage, Fault::kHttpError}) || hit == events.end() ||
      clues.first.symptom == Symptom::kStuck || clues.applied_twice()) {
    return std::nullopt;
  }
  // A run that sends the request again has noticed the error, however badly it recovers.
  const auto resends = [&](const Event& later) {
    return later.fate == Event::Fate::kDone && later.effect.op == Op::kRequest &&
           later.effect.label == hit->effect.label && later.effect.content == hit->effect.content;
  };
  if (std::any_of(hit + 1, events.end(), resends)) {
    return std::nullopt;
  }
  return Diagnosis{
      "swallowed-error", "swallowed error",
      fmt::format("`{}` failed, yet the run reported success, so nothing ran it again.", hit->effect.label),
      "Let the error end the run: check each result. In a shell use `set -e`; a pipe also needs bash, and its "
      "`set -o pipefail`."};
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
      clues.is_in_cloud(hit->effect.sink)
          ? "Give the write a key that comes from the record; a stream has none, so its readers must drop repeats."
      : clues.sink_is(hit->effect.sink, &SinkType::Traits::broker)
          ? "Use an idempotent producer (enable.idempotence), whose resends the broker drops."
          : "Make the check part of the write itself, or repeat the check before sending again."};
}

// Shrinking keeps the second injection only if the trial passes without it.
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
    const auto on_it = [&](Op op) { return does(op, file.path); };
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
  const auto on_it = [&](Op op) { return does(op, torn->effect.path); };
  if (done_in(clues.retry, on_it(Op::kWrite)).empty() || !done_in(clues.retry, on_it(Op::kTruncate)).empty()) {
    return std::nullopt;
  }
  return Diagnosis{"torn-append", "torn append",
                   fmt::format("A write to {} stops in the middle of a line, and the retry appends to that fragment.",
                               torn->effect.path),
                   "Cut off an unfinished last line before appending, or write a whole file and rename it."};
}

}  // namespace

std::optional<Diagnosis> diagnose_interruption(const Clues& clues) {
  const bool resends = clues.first.symptom == Symptom::kDuplicate && clues.is_http();
  if (!clues.interrupted() || clues.struck == nullptr || resends) {
    return std::nullopt;
  }
  return first_diagnosis(clues, {stale_lock, blind_resend, swallowed_error, fragile_recovery, missing_sync,
                                 written_in_place, torn_append, checkpoint_after_data, work_skipped});
}

}  // namespace samesink
