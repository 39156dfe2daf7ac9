#include "adapters/compare/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "adapters/base/text.h"
#include "adapters/compare/headers.h"
#include "adapters/compare/pools.h"
#include "adapters/compare/row_diff.h"

namespace samesink {
namespace {

bool is_ignored(const CompareRules& rules, const std::string& name, const Table& table, const std::string& column) {
  if (rules.skip_expiring && std::ranges::count(table.expiring_columns, column) > 0) {
    return true;
  }
  return std::ranges::any_of(rules.ignore, [&](const std::string& glob) {
    const auto in_table = [&](const std::string& called) { return glob_matches(glob, called + "." + column); };
    // A bare "load*" means columns. It must not take in every column of a table named "loads".
    return (!table.opaque && glob_matches(glob, column)) ||
           (glob.find('.') != std::string::npos && (in_table(name) || std::ranges::any_of(table.aliases, in_table) ||
                                                    std::ranges::any_of(table.parts, in_table, &Part::path)));
  });
}

Columns judged_columns(const CompareRules& rules, const std::string& name, const Table& clean, const Table& now) {
  Columns columns;
  std::unordered_set<std::string_view> seen;
  for (const Table* table : {&clean, &now}) {
    for (const std::string& column : table->columns()) {
      if (seen.insert(column).second && !is_ignored(rules, name, clean, column) &&
          !is_ignored(rules, name, now, column)) {
        columns.push_back(column);
      }
    }
  }
  return columns;
}

bool has_column(const Table& table, const std::string& column) {
  return std::ranges::find(table.columns(), column) != table.columns().end();
}

std::vector<Difference> diff_relations(const Table& clean, const Table& now, const Columns& columns,
                                       const CompareRules& rules) {
  Columns shared;
  Columns unshared;
  std::vector<std::string> notes;
  for (const std::string& column : columns) {
    const bool was_there = has_column(clean, column);
    if (was_there && has_column(now, column)) {
      shared.push_back(column);
    } else {
      unshared.push_back(column);
      notes.push_back(fmt::format("column {} is {}", column, was_there ? "missing" : "new"));
    }
  }
  std::vector<Difference> differences = diff_rows(clean, now, shared, rules);
  if (unshared.empty()) {
    return differences;
  }
  const bool rows_are_equal = differences.empty();
  if (std::ranges::find(differences, Symptom::kChanged, &Difference::symptom) == differences.end()) {
    differences.push_back({.symptom = Symptom::kChanged});
  }
  for (Difference& difference : differences) {
    difference.note = difference.symptom == Symptom::kChanged ? join(notes, "; ") : "";
    difference.confined_to = rows_are_equal ? unshared : Columns{};
    difference.only_generated = false;
    difference.float_drift = 0;
  }
  return differences;
}

/// For a relation or a file that only one side has. `rows` shows what it holds.
Difference presence(const Table& table, bool is_missing, std::vector<Difference> rows) {
  Difference difference = rows.empty() ? Difference{} : std::move(rows.front());
  const bool is_file = table.kind == Table::Kind::kFile;
  difference.symptom = is_missing ? Symptom::kMissing : is_file ? Symptom::kDebris : Symptom::kExtra;
  difference.count = is_file ? 1 : difference.count;
  difference.note = fmt::format(fmt::runtime(is_missing ? "the {} is missing" : "the clean run leaves no such {}"),
                                is_file ? "file" : "table");
  return difference;
}

std::vector<Difference> diff_table(const std::string& name, const Table* clean, const Table* now,
                                   const CompareRules& rules) {
  const Table none;
  const Table& before = clean != nullptr ? *clean : none;
  const Table& after = now != nullptr ? *now : none;
  if (rules.skip_expiring && (before.expires || after.expires)) {
    return {};
  }
  if (clean != nullptr && before.flaw.empty() && !after.flaw.empty()) {
    return {{.symptom = Symptom::kCorrupt, .note = after.flaw}};
  }
  const Columns columns = judged_columns(rules, name, before, after);
  if (before.kind == Table::Kind::kRelation && after.kind == Table::Kind::kRelation) {
    return diff_relations(before, after, columns, rules);
  }
  std::vector<Difference> rows = diff_rows(before, after, columns, rules);
  const Table& present = clean != nullptr ? before : after;
  if ((clean == nullptr || now == nullptr) && present.kind != Table::Kind::kRows) {
    return {presence(present, now == nullptr, std::move(rows))};
  }
  return rows;
}

std::vector<Difference> diff_pool(const Pool& pool, const std::set<Line>& headers, const CompareRules& rules) {
  const std::optional<Table> clean = pool.clean.reread(headers);
  const std::optional<Table> now = pool.now.reread(headers);
  std::vector<Difference> found =
      diff_table(pool.name, clean ? &*clean : pool.clean.table, now ? &*now : pool.now.table, rules);
  for (Difference& difference : found) {
    difference.table = pool.name;
  }
  return found;
}

std::vector<Difference> diff_files(const std::string& name, const Table* clean, const Table* now,
                                   const CompareRules& rules) {
  const Table none;
  std::vector<Difference> differences;
  for (const Pool& pool : pools_of(name, clean != nullptr ? *clean : none, now != nullptr ? *now : none)) {
    const Headers headers = headers_of(pool, rules);
    std::vector<Difference> found = diff_pool(pool, headers.lines, rules);
    if (!found.empty() && !(headers.in_doubt && diff_pool(pool, {}, rules).empty())) {
      std::ranges::move(found, std::back_inserter(differences));
    }
  }
  return differences;
}

bool has_parts_or_nothing(const Table* table) { return table == nullptr || !table->parts.empty(); }

const Table* find_table(const Snapshot& snapshot, const std::string& name) {
  const auto found = snapshot.tables.find(name);
  return found == snapshot.tables.end() ? nullptr : &found->second;
}

}  // namespace

std::vector<Difference> diff(const std::string& sink, const Snapshot& clean, const Snapshot& now,
                             const CompareRules& rules) {
  if (const auto whole = now.unreadable.find(""); whole != now.unreadable.end()) {
    return {{.symptom = Symptom::kCorrupt, .sink = sink, .note = whole->second}};
  }
  std::set<std::string> names;
  for (const Snapshot* snapshot : {&clean, &now}) {
    for (const auto& table : snapshot->tables) {
      names.insert(table.first);
    }
    for (const auto& table : snapshot->unreadable) {
      names.insert(table.first);
    }
  }
  std::vector<Difference> differences;
  for (const std::string& name : names) {
    std::vector<Difference> found;
    if (!name.empty() && any_glob_matches(rules.exclude, name)) {
      continue;
    }
    if (now.unreadable.contains(name)) {
      found = {{.symptom = Symptom::kCorrupt, .note = now.unreadable.at(name)}};
    } else if (clean.unreadable.contains(name)) {
      found = {{.symptom = Symptom::kCorrupt, .note = "after the clean run: " + clean.unreadable.at(name)}};
    } else {
      const Table* before = find_table(clean, name);
      const Table* after = find_table(now, name);
      found = has_parts_or_nothing(before) && has_parts_or_nothing(after) ? diff_files(name, before, after, rules)
                                                                          : diff_table(name, before, after, rules);
    }
    for (Difference& difference : found) {
      difference.sink = sink;
      difference.table = difference.table.empty() ? name : difference.table;
      differences.push_back(std::move(difference));
    }
  }
  std::ranges::stable_sort(differences, {}, &Difference::symptom);
  return differences;
}

std::string table_of(const Difference& difference) {
  if (difference.symptom == Symptom::kAssertion || difference.sink.empty()) {
    return difference.table;
  }
  if (difference.table.empty() || difference.table == "." || difference.table == "*" ||
      difference.table == difference.sink) {
    return difference.sink;
  }
  return difference.sink + (difference.table.starts_with('/') ? " " : ".") + difference.table;
}

}  // namespace samesink
