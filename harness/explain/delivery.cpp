#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

bool is_http(const Clues& clues) {
  return !clues.first.sink.empty() && clues.spec.sink(clues.first.sink).traits().http;
}

std::vector<std::string> key_of(const Clues& clues, const std::pair<RecordId, Fields>& delivery) {
  const std::size_t input = clues.evidence.scenario.data->input_of(delivery.first);
  std::vector<std::string> key;
  for (const std::string& column : clues.spec.sources[input].key) {
    const Value* value = find_field(delivery.second, column);
    key.push_back(fmt::format("{} {}", input, value == nullptr ? "" : value->text));
  }
  return key;
}

/// The last record to arrive, if another one with its key arrived before it.
std::optional<RecordId> last_of_its_key(const Clues& clues) {
  if (clues.deliveries.empty() || key_of(clues, clues.deliveries.back()).empty()) {
    return std::nullopt;
  }
  const auto& last = clues.deliveries.back();
  const bool has_rival = std::ranges::any_of(clues.deliveries, [&](const auto& other) {
    return other.first != last.first && key_of(clues, other) == key_of(clues, last);
  });
  return has_rival ? std::optional(last.first) : std::nullopt;
}

/// Whether a record first arrives in a later step than one that follows it in the source.
bool is_overtaken(const Scenario& scenario, RecordId id) {
  bool overtaken = false;
  for (const Step& step : scenario.steps) {
    if (std::ranges::count(step.records, id) > 0) {
      return overtaken;
    }
    overtaken = overtaken || std::ranges::any_of(step.records, [&](RecordId other) {
                  return other > id && scenario.data->input_of(other) == scenario.data->input_of(id);
                });
  }
  return false;
}

/// A staging table that the spec leaves out, or a temporary file that both runs changed. Empty if there is none.
std::string shared_scratch(const Clues& clues) {
  const auto is_scratch = [](const std::string& name) {
    return mentions_any(name, {"staging", "stage", "stg", "tmp", "temp", "scratch"});
  };
  std::array<std::set<std::string>, 2> changed;
  for (const Event& event : clues.struck->performance.events) {
    if (event.effect.changes_file() && event.fate == Event::Fate::kDone && is_scratch(event.effect.path)) {
      changed.at(event.run).insert(event.effect.path);
    }
  }
  if (const auto both = std::ranges::find_first_of(changed[0], changed[1]); both != changed[0].end()) {
    return *both;
  }
  std::vector<std::string> tables;
  if (!clues.first.sink.empty()) {
    tables = clues.spec.sink(clues.first.sink).spec().rules.exclude;
  }
  std::ranges::transform(clues.evidence.clean_tables, std::back_inserter(tables), &TableCount::table);
  const auto table = std::ranges::find_if(tables, is_scratch);
  return table == tables.end() || table->ends_with(clues.table) ? "" : *table;
}

}  // namespace

// Shrinking keeps a day's delay or an eviction only if the trial passes without it.
std::optional<Diagnosis> diagnose_time(const Clues& clues) {
  if (clues.has({Fault::kClock}) && clues.evidence.is_minimal) {
    return Diagnosis{"wall-clock", "wall clock",
                     "What a run does depends on the day on which it runs, and a retry may come after midnight.",
                     "Take the date from the batch or from an argument, not from the clock."};
  }
  if (clues.has({Fault::kEvict}) && clues.evidence.is_minimal && clues.applied_twice()) {
    return Diagnosis{
        "expiring-dedup-key", "expiring dedup key",
        fmt::format("Only a key with a TTL keeps a record from reaching {} twice, and such a key can go at any time.",
                    clues.table),
        "Make the write itself idempotent, and let the cache only save work."};
  }
  return std::nullopt;
}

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
  if (!clues.has_only({Fault::kConcurrent}) || !clues.applied_twice() || !clues.evidence.survives_rerun ||
      is_http(clues)) {
    return std::nullopt;
  }
  return Diagnosis{
      "check-then-insert-race", "check-then-insert race",
      fmt::format("Each run finds the work not yet done before the other has recorded it, so both write to {}.",
                  clues.table),
      "Let a unique key decide within the write, or hold one lock from the check to the commit."};
}

std::optional<Diagnosis> diagnose_order(const Clues& clues) {
  if (!clues.has_only({Fault::kReorder, Fault::kLate, Fault::kReplay, Fault::kDuplicate, Fault::kOverlap}) ||
      clues.first.rows.empty()) {
    return std::nullopt;
  }
  const Symptom symptom = clues.first.symptom;
  const std::optional<RecordId> behind = clues.record_behind(clues.first.rows.front().cells);
  const std::optional<RecordId> last = last_of_its_key(clues);
  // Of two overlapping runs, the earlier one may be the last to write.
  const bool stale_shows = behind && (clues.has({Fault::kOverlap}) ? behind < last : behind == last);
  const bool stale_delete =
      behind != last && symptom == Symptom::kMissing && clues.deliveries.size() <= 3 && !clues.has({Fault::kOverlap});
  if (last && ((stale_shows && (symptom == Symptom::kChanged || symptom == Symptom::kExtra)) || stale_delete)) {
    return Diagnosis{
        "last-arrival-wins", "last arrival wins",
        fmt::format("{} keeps whichever version of a key arrives last, so a stale record undoes a newer one.",
                    clues.table),
        "Apply a record only if its version is newer than the stored one, and keep a tombstone for a delete."};
  }
  if (symptom == Symptom::kMissing && behind && is_overtaken(clues.evidence.scenario, *behind)) {
    return Diagnosis{
        "watermark-drops-late-rows", "watermark drops late rows",
        fmt::format(
            "A record that arrives after a newer one never reaches {}: progress is measured by the data's own order.",
            clues.table),
        "Track progress by order of arrival, or look back as far as records can be late and deduplicate."};
  }
  return std::nullopt;
}

std::optional<Diagnosis> diagnose_loss(const Clues& clues) {
  if (clues.first.symptom != Symptom::kMissing || clues.first.rows.empty() || clues.deliveries.empty()) {
    return std::nullopt;
  }
  const Scenario& scenario = clues.evidence.scenario;
  const Row& row = clues.first.rows.front().cells;
  const std::optional<RecordId> behind = clues.record_behind(row);
  const bool came_last = behind && std::ranges::count(scenario.steps.back().records, *behind) > 0;
  if (clues.has_only({Fault::kArrive}) && came_last) {
    return Diagnosis{"input-cleared-unread", "input cleared unread",
                     "Input that lands during a run is cleared or counted as done, though that run never read it.",
                     "Look at the input once, and clear or count only what that look saw."};
  }
  if (!clues.has_only({Fault::kLate, Fault::kDuplicate, Fault::kRebatch, Fault::kReorder})) {
    return std::nullopt;
  }
  const std::size_t last_input = scenario.data->input_of(clues.deliveries.back().first);
  if (clues.deliveries.size() == 2 && scenario.steps.size() == 2 &&
      scenario.data->input_of(clues.deliveries.front().first) != last_input) {
    return Diagnosis{
        "unmatched-rows-dropped", "unmatched rows dropped",
        fmt::format("A record that arrives before the one that it joins to never reaches {}.", clues.table),
        "Keep unmatched records, and join them again in each run."};
  }
  const auto own =
      std::ranges::find(clues.deliveries, behind, [](const auto& delivery) { return std::optional(delivery.first); });
  const auto is_copied = [&](const Value& cell) {
    return std::ranges::any_of(own->second, [&](const auto& field) { return field.second.text == cell.text; });
  };
  if (behind && !came_last &&
      std::ranges::count_if(row, is_copied) >= std::max<std::ptrdiff_t>(std::ssize(row) - 1, 2) &&
      !last_of_its_key(clues)) {
    return Diagnosis{"partition-overwritten", "partition overwritten",
                     fmt::format("A later run replaces part of {} with only its own records, and wipes out what an "
                                 "earlier one stored there.",
                                 clues.table),
                     "Merge by key, or rebuild the partition from all of its records."};
  }
  return std::nullopt;
}

std::optional<Diagnosis> diagnose_repetition(const Clues& clues) {
  const bool redelivered =
      clues.has({Fault::kRerun, Fault::kReplay, Fault::kDuplicate}) && !clues.has({Fault::kClock, Fault::kEvict});
  const bool repeated = redelivered || (clues.struck != nullptr && !clues.evidence.survives_rerun);
  if (clues.first.symptom == Symptom::kDuplicate && is_http(clues)) {
    return Diagnosis{
        "request-without-idempotency-key", "request without an idempotency key",
        fmt::format(
            "The request to {} is sent again with nothing by which the server could tell that it is the same one.",
            clues.table),
        "Send a key that comes from the record, not from the attempt, and name its header in idempotency_header."};
  }
  if (repeated && clues.first.symptom == Symptom::kDuplicate) {
    return Diagnosis{"blind-append", "blind append",
                     fmt::format("Rows are added to {} without regard to whether they are there already.", clues.table),
                     "Give them a key and upsert, or replace the batch's rows as a whole."};
  }
  if (repeated && clues.is_off_by_records(1)) {
    return Diagnosis{"accumulating-counter", "accumulating counter",
                     fmt::format("{} in {} is added to, so a record that is processed twice counts twice.",
                                 clues.changed.front().column, clues.table),
                     "Work the total out from keyed facts, or add only in the transaction that first records the key."};
  }
  if (repeated && clues.first.symptom == Symptom::kChanged && !clues.changed.empty() &&
      distinct_records(clues.evidence.scenario).size() == 1) {
    return Diagnosis{"relative-update", "relative update",
                     fmt::format("The same record gives {} in {} another value when it is processed again.",
                                 clues.changed.front().column, clues.table),
                     "Set the value that the record states, not one worked out from what is stored."};
  }
  return std::nullopt;
}

}  // namespace samesink
