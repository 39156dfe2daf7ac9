// One file's first line can fool any guess: "store,2023,2024" is a header, and "kettle,waiting," is a row. Many files
// tell more, since a header leads them all and a row does not. Both runs are always read the same way.

#include "adapters/compare/headers.h"

#include <algorithm>
#include <charconv>

#include "adapters/base/text.h"

namespace samesink {
namespace {

using Parts = std::vector<const Part*>;

Parts csv_parts(const Share& share) {
  Parts parts;
  std::ranges::copy_if(share.parts, std::back_inserter(parts),
                       [](const Part* part) { return !part->first_line.empty(); });
  return parts;
}

bool names_a_source_column(const Part& part, const CompareRules& rules) {
  return std::ranges::any_of(part.first_line, [&](const Value& cell) {
    return std::ranges::any_of(rules.source_columns,
                               [&](const std::string& name) { return same_column(name, cell.text); });
  });
}

bool is_known_header(const Part& part, const CompareRules& rules) {
  return part.guess == Part::Guess::kSurelyHeader || (part.has_header() && names_a_source_column(part, rules));
}

bool holds_source_values(const Line& line, const CompareRules& rules) {
  std::set<std::string_view> unseen(line.begin(), line.end());
  unseen.erase("");
  std::vector<CellView> cells;
  for (std::size_t row = 0; rules.source_records && row < rules.source_records->size() && !unseen.empty(); ++row) {
    rules.source_records->view(row, cells);
    for (const CellView& cell : cells) {
      unseen.erase(cell.text);
    }
  }
  return unseen.empty();
}

// The next three are for a part whose first line was taken as a row.

bool counts_years(const Part& part) {
  const auto year_of = [](const Value& cell) {
    int year = 0;
    std::from_chars(cell.text.data(), cell.text.data() + cell.text.size(), year);
    return cell.kind == Value::Kind::kExact && year >= 1900 && year <= 2100 ? year : 0;
  };
  const auto are_neighbours = [](int a, int b) { return std::abs(a - b) == 1; };
  return std::ranges::adjacent_find(part.first_line, are_neighbours, year_of) != part.first_line.end();
}

bool has_dates_above_numbers(const Table& table, const Part& part) {
  if (part.end - part.begin < 2) {
    return false;
  }
  const Row second = table.row(part.begin + 1);
  for (std::size_t i = 0; i < part.first_line.size(); ++i) {
    const Value::Kind below = second[part.places[i]].kind;
    if (part.first_line[i].kind == Value::Kind::kText && has_digit(part.first_line[i].text) &&
        (below == Value::Kind::kExact || below == Value::Kind::kFloat)) {
      return true;
    }
  }
  return false;
}

/// A batch that was written twice starts the same way twice, but then goes on the same way too.
bool leads_different_rows(const Share& share) {
  std::optional<Row> seen;
  for (const Part* part : csv_parts(share)) {
    if (part->end - part->begin > 1) {
      Row second = share.table->row(part->begin + 1);
      if (seen && second != *seen) {
        return true;
      }
      seen = std::move(second);
    }
  }
  return false;
}

/// For a line that leads every file, where it matters because their number may differ.
bool common_line_is_header(const Pool& pool, const Parts& all, const CompareRules& rules) {
  if (csv_parts(pool.clean).size() > 1 ||
      std::ranges::any_of(all, [&](const Part* part) { return is_known_header(*part, rules); })) {
    return true;
  }
  if (std::ranges::any_of(all, &Part::has_header)) {
    return !holds_source_values(first_line_of(*all.front()), rules);
  }
  const auto shows_it = [](const Share& share) {
    return leads_different_rows(share) || std::ranges::any_of(csv_parts(share), [&](const Part* part) {
             return has_dates_above_numbers(*share.table, *part);
           });
  };
  return shows_it(pool.clean) || shows_it(pool.now) ||
         ((counts_years(*all.front()) || names_a_source_column(*all.front(), rules)) &&
          !holds_source_values(first_line_of(*all.front()), rules));
}

/// Real headers that differ, as when a column was added, still have a name in common.
bool share_a_name(const Parts& parts) {
  return std::ranges::any_of(parts.front()->first_line, [&](const Value& name) {
    return std::ranges::all_of(parts, [&](const Part* part) { return std::ranges::count(part->first_line, name) > 0; });
  });
}

}  // namespace

Headers headers_of(const Pool& pool, const CompareRules& rules) {
  const Parts clean = csv_parts(pool.clean);
  const Parts now = csv_parts(pool.now);
  Parts all = clean;
  all.insert(all.end(), now.begin(), now.end());
  std::set<Line> first_lines;
  std::set<Line> guessed;
  std::set<Line> known;
  for (const Part* part : all) {
    const Line& line = *first_lines.insert(first_line_of(*part)).first;
    if (part->has_header()) {
      guessed.insert(line);
    }
    if (is_known_header(*part, rules)) {
      known.insert(line);
    }
  }
  if (all.empty() || (first_lines.size() == 1 && clean.size() == 1 && now.size() == 1)) {
    return {guessed};
  }
  if (first_lines.size() == 1) {
    return {common_line_is_header(pool, all, rules) ? first_lines : std::set<Line>{}};
  }
  const auto has_known = [&](const Parts& parts) {
    return std::ranges::any_of(parts, [&](const Part* part) { return known.contains(first_line_of(*part)); });
  };
  const std::set<Line>& lines = guessed == first_lines && share_a_name(all) ? guessed : known;
  // A known header that has left the top is damage.
  return {lines, !lines.empty() && (!has_known(clean) || has_known(now))};
}

}  // namespace samesink
