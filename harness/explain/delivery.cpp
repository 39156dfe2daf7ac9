// Rows that are lost or stale because of the order and the batches in which records arrive.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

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
  if (clues.deliveries.empty() || !clues.has_every_delivery || key_of(clues, clues.deliveries.back()).empty()) {
    return std::nullopt;
  }
  const auto& last = clues.deliveries.back();
  const bool has_rival = std::ranges::any_of(clues.deliveries, [&](const auto& other) {
    return other.first != last.first && key_of(clues, other) == key_of(clues, last);
  });
  return has_rival ? std::optional(last.first) : std::nullopt;
}

/// Whether a record's last delivery follows that of a later version of its key.
bool is_stale(const Clues& clues, RecordId id) {
  const auto own =
      std::ranges::find(clues.deliveries.rbegin(), clues.deliveries.rend(), id, &std::pair<RecordId, Fields>::first);
  return !key_of(clues, *own).empty() && std::any_of(own, clues.deliveries.rend(), [&](const auto& other) {
    return other.first > id && key_of(clues, other) == key_of(clues, *own);
  });
}

/// In a table with no key to pair rows by, a stale version shows as an extra row beside the missing one.
bool has_stale_extra(const Clues& clues) {
  return std::ranges::any_of(clues.evidence.differences, [&](const Difference& difference) {
    const bool is_extra =
        difference.symptom == Symptom::kExtra && table_of(difference) == clues.table && !difference.rows.empty();
    const std::optional<RecordId> behind = is_extra ? clues.record_behind(difference.rows.front().cells) : std::nullopt;
    return behind && is_stale(clues, *behind);
  });
}

/// Whether the changed cells hold a record's own values, where the clean run has none's: it has totals, not a version.
bool replaces_a_total(const Clues& clues) {
  return !clues.changed.empty() && std::ranges::all_of(clues.changed, [&](const Clues::Cell& cell) {
    return number_in(cell.clean) && clues.record_behind({cell.now}) && !clues.record_behind({cell.clean});
  });
}

/// How many of a row's cells a delivered record holds.
std::ptrdiff_t cells_copied(const Clues& clues, const Row& row, RecordId id) {
  return std::ranges::count_if(row, [&](const Value& cell) {
    return std::ranges::any_of(clues.fields_of(id), [&](const auto& field) { return field.second.text == cell.text; });
  });
}

/// Another table that holds a row for each record, just as after the clean run. Empty if there is none.
std::string raw_table(const Clues& clues) {
  const std::vector<TableCount> intact = clues.intact_tables();
  const auto raw = std::ranges::find(intact, distinct_records(clues.evidence.scenario).size(), &TableCount::rows);
  return raw == intact.end() ? "" : raw->table;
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

/// Whether a row that is missing could have been passed over for its age. It was not if another has taken its place, or
/// if the last run never opened its delivery.
bool may_be_filtered_out(const Clues& clues) {
  const bool is_displaced = std::ranges::any_of(clues.evidence.differences, [&](const Difference& difference) {
    return difference.symptom == Symptom::kExtra && table_of(difference) == clues.table;
  });
  const Attempt& last = clues.evidence.attempts.back();
  const auto is_touched = [&](const auto& offer) {
    return !done_in(&last, [&](const Effect& one) { return one.op != Op::kStat && one.path == offer.second; }).empty();
  };
  return !is_displaced && (last.offered.empty() || std::ranges::any_of(last.offered, is_touched));
}

std::optional<Diagnosis> stale_derived_table(const Clues& clues) {
  const Scenario& scenario = clues.evidence.scenario;
  const bool across_batches = !clues.has_only({Fault::kReorder}) || scenario.steps.size() > 1;
  const std::string raw = raw_table(clues);
  if (!across_batches || raw.empty() || clues.first.rows.empty() || scenario.data->inputs().size() > 1 ||
      clues.first.symptom == Symptom::kDuplicate || clues.has({Fault::kReplay, Fault::kDuplicate})) {
    return std::nullopt;
  }
  const Row& row = clues.first.rows.front().cells;
  if (const std::optional<RecordId> behind = clues.record_behind(row);
      behind && cells_copied(clues, row, *behind) == std::ssize(row)) {
    return std::nullopt;
  }
  return Diagnosis{"stale-derived-table", "stale derived table",
                   fmt::format("Every record reaches {}, but {} is brought up to date from only some of them, as if "
                               "they always came in the same order and batches.",
                               raw, clues.table),
                   "Work out again, from the stored records, everything that a run's new records can affect."};
}

/// The source's `order_by`, if a record ties in it with the one delivered just before. Other columns tie by chance.
std::string tied_column(const Clues& clues, RecordId id) {
  const auto own = std::ranges::find(clues.deliveries, id, &std::pair<RecordId, Fields>::first);
  const std::string& order_by = clues.spec.sources[clues.evidence.scenario.data->input_of(id)].order_by;
  if (own == clues.deliveries.begin() || order_by.empty()) {
    return {};
  }
  const Value* value = find_field(own->second, order_by);
  const Value* before = find_field(own[-1].second, order_by);
  return value != nullptr && before != nullptr && *value == *before ? order_by : "";
}

/// Whether the last record to arrive is stale, and has the key of the row that is missing.
bool deletes_newer_version(const Clues& clues, std::optional<RecordId> behind) {
  const auto& last = clues.deliveries.back();
  const auto could_be_the_row = [&](const auto& delivery) { return !behind || delivery.first == *behind; };
  return behind != last.first && is_stale(clues, last.first) &&
         std::ranges::all_of(clues.deliveries, [&](const auto& delivery) {
           return !could_be_the_row(delivery) || key_of(clues, delivery) == key_of(clues, last);
         });
}

bool share_a_value(const Fields& one, const Fields& other) {
  return std::ranges::any_of(one, [&](const auto& field) {
    return !field.second.text.empty() &&
           std::ranges::any_of(other, [&](const auto& match) { return match.second.text == field.second.text; });
  });
}

/// Whether a record that went into `row` had its last run before that of its partner from another source, which the
/// clean run has by then.
bool precedes_its_partner(const Clues& clues, const Row& row) {
  const Scenario& scenario = clues.evidence.scenario;
  const Dataset& data = *scenario.data;
  const auto steps_with = [&](RecordId id) {
    std::set<std::size_t> steps;
    for (std::size_t step = 0; step < scenario.steps.size(); ++step) {
      if (std::ranges::count(scenario.steps[step].records, id) > 0) {
        steps.insert(step);
      }
    }
    return steps;
  };
  for (const auto& [id, fields] : clues.deliveries) {
    for (const auto& [partner, partner_fields] : clues.deliveries) {
      if (data.input_of(id) != data.input_of(partner) && data.record(partner).batch <= data.record(id).batch &&
          share_a_value(fields, partner_fields) && cells_copied(clues, row, id) > 0 &&
          *steps_with(id).rbegin() < *steps_with(partner).begin()) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

// Shrinking keeps the tied record only if the trial passes without it.
std::optional<Diagnosis> diagnose_tie(const Clues& clues) {
  if (!clues.evidence.is_minimal || clues.first.symptom != Symptom::kMissing || clues.first.rows.empty() ||
      !(clues.interrupted() || clues.has_only({Fault::kRebatch}))) {
    return std::nullopt;
  }
  const std::optional<RecordId> behind = clues.record_behind(clues.first.rows.front().cells);
  const std::string column = behind ? tied_column(clues, *behind) : "";
  if (column.empty() || clues.evidence.differences.size() > 1) {
    return std::nullopt;
  }
  return Diagnosis{"cursor-skips-ties", "cursor skips ties",
                   fmt::format("A run resumes strictly past the last {} that it stored, so a record with that same "
                               "value never reaches {}.",
                               column, clues.table),
                   "Add a unique column to the cursor, or resume at that value and deduplicate."};
}

std::optional<Diagnosis> diagnose_order(const Clues& clues) {
  if (clues.has_only({Fault::kRebatch})) {
    return stale_derived_table(clues);
  }
  if (!clues.has_only({Fault::kReorder, Fault::kLate, Fault::kReplay, Fault::kDuplicate, Fault::kOverlap}) ||
      clues.first.rows.empty()) {
    return std::nullopt;
  }
  const Symptom symptom = clues.first.symptom;
  const std::optional<RecordId> behind = clues.record_behind(clues.first.rows.front().cells);
  const std::optional<RecordId> last = last_of_its_key(clues);
  // Of two overlapping runs, the earlier one may be the last to write.
  const bool stale_shows =
      behind && (clues.has({Fault::kOverlap}) ? behind < last : behind == last) && !replaces_a_total(clues);
  const bool stale_delete =
      last && symptom == Symptom::kMissing && !clues.has({Fault::kOverlap}) && deletes_newer_version(clues, behind);
  if ((last && ((stale_shows && (symptom == Symptom::kChanged || symptom == Symptom::kExtra)) || stale_delete)) ||
      (symptom == Symptom::kMissing && has_stale_extra(clues))) {
    return Diagnosis{
        "last-arrival-wins", "last arrival wins",
        fmt::format("{} keeps whichever version of a key arrives last, so a stale record undoes a newer one.",
                    clues.table),
        "Apply a record only if its version is newer than the stored one, and keep a tombstone for a delete."};
  }
  if (std::optional<Diagnosis> derived = stale_derived_table(clues)) {
    return derived;
  }
  if (symptom == Symptom::kMissing && behind && is_overtaken(clues.evidence.scenario, *behind) &&
      may_be_filtered_out(clues)) {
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
  if (precedes_its_partner(clues, row)) {
    return Diagnosis{
        "unmatched-rows-dropped", "unmatched rows dropped",
        fmt::format("A record that arrives before the one that it joins to never reaches {}.", clues.table),
        "Keep unmatched records, and join them again in each run."};
  }
  const Step& last = scenario.steps.back();
  const auto has_its_label = [&](const Step& step) {
    return scenario.data->label(step.batch, step.records) == scenario.data->label(last.batch, last.records);
  };
  if (clues.has_only({Fault::kLate}) && came_last && std::ranges::count_if(scenario.steps, has_its_label) > 1 &&
      clues.lasting_in(&clues.evidence.attempts.back()).empty()) {
    return Diagnosis{"batch-closed-early", "batch closed early",
                     fmt::format("A batch that has run once is taken as done, so a record that comes late for it never "
                                 "reaches {}.",
                                 clues.table),
                     "Decide what is done by the input's content, not by the batch's name or its output's existence."};
  }
  if (behind && !came_last && cells_copied(clues, row, *behind) >= std::max<std::ptrdiff_t>(std::ssize(row) - 1, 2) &&
      !last_of_its_key(clues)) {
    return Diagnosis{.pattern = "partition-overwritten",
                     .name = "partition overwritten",
                     .cause = fmt::format("A later run replaces part of {} with only its own records, and wipes out "
                                          "what an earlier one stored there.",
                                          clues.table),
                     .remedy = "Merge by key, or rebuild the partition from all of its records.",
                     .blames_deletion = true};
  }
  return std::nullopt;
}

}  // namespace samesink
