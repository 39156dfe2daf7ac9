// Locks and checkpoints, which are both something that one run leaves and the next one consults. A run that ends well
// takes its lock away again, and leaves its checkpoint.

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "harness/explain/clues.h"
#include "harness/explain/transactions.h"

namespace samesink {
namespace {

bool has(const Attempt* attempt, const EffectTest& test) { return !done_in(attempt, test).empty(); }

EffectTest takes_away(const std::string& path) {
  return [path](const Effect& effect) {
    return (effect.op == Op::kRemove || effect.op == Op::kRename) && effect.path == path;
  };
}

bool goes_to_key_store(const Clues& clues, const Effect& effect) {
  if (effect.op != Op::kRequest || effect.sink.empty()) {
    return false;
  }
  const SinkType::Traits traits = clues.spec.sink(effect.sink).traits();
  return !traits.sql && !traits.http;
}

/// Whether a run's first and last changes go to one key store, with work elsewhere in between, as a lock's would.
bool is_bracketed(const Clues& clues, const std::vector<Effect>& lasting) {
  const auto is_elsewhere = [&](const Effect& effect) { return effect.sink != lasting.front().sink; };
  return !lasting.empty() && goes_to_key_store(clues, lasting.front()) && !is_elsewhere(lasting.back()) &&
         std::ranges::any_of(lasting, is_elsewhere);
}

/// Whether the effect empties or takes away a delivered file.
bool consumes_input(const Clues& clues, const Effect& effect) {
  const auto is_taken = [&](const auto& offer) { return is_within(offer.second, effect.path); };
  return (effect.op == Op::kRemove || effect.op == Op::kRename || effect.op == Op::kTruncate) &&
         std::ranges::any_of(clues.evidence.attempts,
                             [&](const Attempt& attempt) { return std::ranges::any_of(attempt.offered, is_taken); });
}

/// Whether a file serves only while a run lasts: the run makes it and takes it away, or only ever locks it.
bool is_transient(const Clues& clues, const std::string& path) {
  const auto does_ever = [&](const EffectTest& test) {
    return clean_run_does(clues, test) || has(clues.struck, test) || has(clues.retry, test);
  };
  return (does_ever(does(Op::kCreate, path)) && does_ever(takes_away(path))) ||
         (does_ever(does(Op::kLock, path)) && !does_ever(does(Op::kWrite, path)));
}

/// Whether the retry looks for what an effect on a file leaves. A log, which it only adds to, is not looked for.
bool retry_consults(const Clues& clues, const Effect& effect) {
  const std::string& path = effect.resulting_path();
  const std::string folder = folder_of(path);
  // Interpreters list the working folder for reasons of their own.
  const bool sees_name = has(clues.retry, [&](const Effect& look) {
    return (look.op == Op::kStat && look.path == path && !look.continues) ||
           (look.op == Op::kList && look.path == folder && folder != ".");
  });
  return has(clues.retry, does(Op::kRead, path)) || (sees_name && effect.op != Op::kWrite);
}

bool records_progress_in_file(const Clues& clues, const Effect& effect) {
  return consumes_input(clues, effect) ||
         (!is_transient(clues, effect.resulting_path()) && retry_consults(clues, effect));
}

/// Whether `later` gives up on finding the file that `taken` made, which a run that ends well takes away.
bool is_shut_out_by_file(const Clues& clues, const Effect& taken, const Attempt& later) {
  const std::string& path = taken.path;
  const bool left_behind =
      clean_run_does(clues, takes_away(path)) &&
      done_in(clues.struck, takes_away(path)).size() < done_in(clues.struck, does(Op::kCreate, path)).size();
  // A temporary file is left behind as well, but the next run reuses it or reads its data.
  const bool is_reused = has(&later, [&](const Effect& one) { return one.changes_file() && one.path == path; }) ||
                         (has(&later, does(Op::kRead, path)) && clean_run_does(clues, does(Op::kRename, path)));
  const std::vector<Effect> effects = done_in(&later, [](const Effect&) { return true; });
  const auto met = std::ranges::find(effects, path, &Effect::path);
  const auto works = [&](const Effect& effect) { return clues.lasts(effect) && clues.is_compared(effect); };
  return left_behind && !is_reused && met != effects.end() &&
         std::none_of(clues.first.symptom == Symptom::kStuck ? met : effects.begin(), effects.end(), works);
}

/// Whether `later` asks for the key that `taken` set, as its only change, and fails. One that exits quietly could as
/// well have met a mark for work done.
bool is_shut_out_by_key(const Clues& clues, const Effect& taken, const Attempt& later) {
  const std::vector<Effect> lasting = clues.lasting_in(&later);
  const auto asks_again = [&](const Effect& effect) { return effect.label == taken.label; };
  const auto may_release = [&](const Effect& effect) { return clues.lasts(effect) && effect.sink == taken.sink; };
  return clues.first.symptom == Symptom::kStuck && !lasting.empty() && std::ranges::all_of(lasting, asks_again) &&
         std::ranges::any_of(effects_prevented(clues.evidence, *clues.struck), may_release);
}

/// The sink's tables that are as they should be, but for those that a source is delivered into.
std::vector<std::string> finished_tables(const Clues& clues, const std::string& sink) {
  std::vector<std::string> tables;
  for (const TableCount& table : clues.intact_tables()) {
    const auto lands_there = [&](const SourceSpec& source) {
      return table_of({.sink = source.into_sink, .table = source.into_table}) == table.table;
    };
    if (table.table.starts_with(sink + ".") && std::ranges::none_of(clues.spec.sources, lands_there)) {
      tables.push_back(table.table);
    }
  }
  return tables;
}

/// Whether the table that differs has none of the clean run's rows.
bool is_wholly_missing(const Clues& clues) {
  const auto clean = std::ranges::find(clues.evidence.clean_tables, clues.table, &TableCount::table);
  return clues.first.symptom == Symptom::kMissing && clean != clues.evidence.clean_tables.end() &&
         clean->rows == clues.first.count;
}

/// Whether an effect of the run that was struck left no output, but something that the retry consults.
bool records_progress(const Clues& clues, const Effect& effect) {
  if (!clues.in_database(effect)) {
    const bool is_empty_mark = effect.op == Op::kCreate && !clean_run_does(clues, does(Op::kWrite, effect.path));
    return (!clues.is_compared(effect) || is_empty_mark || consumes_input(clues, effect)) &&
           records_progress_in_file(clues, effect);
  }
  if (!clues.is_compared(effect)) {
    const bool may_be_lock = is_bracketed(clues, clues.lasting_in(clean_counterpart(clues.evidence, *clues.struck)));
    return !may_be_lock && has(clues.retry, [&](const Effect& one) { return one.sink == effect.sink; });
  }
  // A commit that left nothing in the tables that are compared went to one that is not.
  return !clues.spec.sink(effect.sink).spec().rules.exclude.empty() && finished_tables(clues, effect.sink).empty() &&
         (effect.sink != clues.first.sink || is_wholly_missing(clues) ||
          distinct_records(clues.evidence.scenario).size() == 1);
}

std::optional<Diagnosis> partial_success(const Clues& clues, const Effect& commit) {
  const std::vector<std::string> finished = finished_tables(clues, commit.sink);
  if (finished.empty()) {
    return std::nullopt;
  }
  const bool is_certain = finished.size() == 1 && clues.spec.sink(commit.sink).spec().rules.exclude.empty();
  return Diagnosis{
      "partial-success", "partial success",
      fmt::format("{} is committed apart from {}, and the retry takes the first as proof of both.",
                  is_certain ? finished.front() : fmt::format("Part of the work (`{}`)", commit.label), clues.table),
      "Write both in one transaction, or make each write safe to repeat and repeat them all."};
}

}  // namespace

std::optional<Diagnosis> stale_lock(const Clues& clues) {
  if (clues.struck == &clues.evidence.attempts.back()) {
    return std::nullopt;
  }
  const Attempt& later = clues.struck[1];
  for (const Effect& taken : clues.lasting_in(clues.struck)) {
    const bool makes_file = taken.op == Op::kCreate && !clues.in_database(taken);
    if ((makes_file && is_shut_out_by_file(clues, taken, later)) ||
        (goes_to_key_store(clues, taken) && is_shut_out_by_key(clues, taken, later))) {
      return Diagnosis{
          "stale-lock", "stale lock",
          fmt::format("The lock taken by `{}` outlives the run that took it, and shuts the next one out.", taken.label),
          "Use a lock that ends with its process, such as flock or an advisory lock, or give it an expiry."};
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> checkpoint_after_data(const Clues& clues) {
  const auto stores = [&](const Effect& effect) { return clues.lasts(effect) && effect.sink == clues.first.sink; };
  if (!clues.applied_twice() || !clues.evidence.survives_rerun || !has(clues.struck, stores) ||
      clues.retry == nullptr) {
    return std::nullopt;
  }
  // The last thing that the retry leaves for a later run is what would have told it that the work was done.
  std::vector<Effect> kept = clues.lasting_in(clues.retry);
  if (is_bracketed(clues, kept)) {
    kept.pop_back();
  }
  std::erase_if(kept, [&](const Effect& effect) {
    return !stores(effect) && !clues.in_database(effect) && !records_progress_in_file(clues, effect);
  });
  if (kept.size() < 2 || std::none_of(kept.begin(), kept.end() - 1, stores) ||
      (stores(kept.back()) && !ends_apart_from_data(clues, *clues.retry))) {
    return std::nullopt;
  }
  return Diagnosis{"checkpoint-after-data", "checkpoint after its data",
                   fmt::format("The data reaches {} before the progress is recorded (`{}`), so a run that stops "
                               "between the two does it again.",
                               clues.table, kept.back().label),
                   "Commit the checkpoint in the same transaction as the data, or make the write an upsert."};
}

std::optional<Diagnosis> work_skipped(const Clues& clues) {
  const bool lacks =
      clues.lacks_work() || (clues.first.symptom == Symptom::kChanged && clues.lasting_in(clues.retry).empty());
  if (!lacks || clues.retry == nullptr) {
    return std::nullopt;
  }
  const std::vector<Effect> lasting = clues.lasting_in(clues.struck);
  const auto marker = std::find_if(lasting.rbegin(), lasting.rend(),
                                   [&](const Effect& effect) { return records_progress(clues, effect); });
  // A server that was told something since could as well have recorded it.
  if (marker != lasting.rend() && marker->op == Op::kCreate &&
      std::any_of(lasting.rbegin(), marker, [](const Effect& later) { return later.op == Op::kRequest; })) {
    return std::nullopt;
  }
  if (marker != lasting.rend()) {
    return Diagnosis{
        "checkpoint-before-data", "checkpoint before its data",
        fmt::format(
            "Progress is recorded (`{}`) before the data is safe in {}, so the retry skips work that never got there.",
            marker->label, clues.table),
        "Record progress in the same transaction as the data, or after an idempotent write."};
  }
  return !lasting.empty() && clues.is_compared(lasting.back()) ? partial_success(clues, lasting.back()) : std::nullopt;
}

}  // namespace samesink
