#include "reports/row_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "reports/wording.h"

namespace samesink {
namespace {

std::string excerpt(std::string_view text, std::size_t from, std::size_t width) {
  // A cell may hold a whole file. No character takes more than four bytes.
  const std::string shown = printable(text.substr(from, 4 * (width + 2)));
  return clip(from == 0 ? shown : "..." + shown, width);
}

/// Two long values are shown from just before the place where they part.
ShownCell cell_of(const Value& now, const Value& clean, std::size_t width) {
  const std::string text = spelling_of(now, clean);
  if (now == clean) {
    return {.text = excerpt(text, 0, width)};
  }
  const std::string clean_text = spelling_of(clean, now);
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(text, clean_text).in1 - text.begin());
  const bool fits = std::max(text.size(), clean_text.size()) <= width;
  std::size_t from = fits || shared < width / 2 ? 0 : shared - (width / 4);
  while (from > 0 && !starts_character(text[from])) {
    --from;
  }
  return {.text = excerpt(text, from, width), .clean = excerpt(clean_text, from, width)};
}

std::vector<ShownCell> cells_of(const RowDifference& row, std::size_t columns, std::size_t width) {
  static const Value absent;
  std::vector<ShownCell> cells;
  for (std::size_t i = 0; i < columns; ++i) {
    const Value& now = i < row.cells.size() ? row.cells[i] : absent;
    cells.push_back(cell_of(now, i < row.clean_cells.size() ? row.clean_cells[i] : now, width));
  }
  return cells;
}

/// How much of `Difference::count` this row stands for.
std::size_t share_of(const RowDifference& row) {
  const auto [fewer, more] = std::minmax(row.clean_count, row.count);
  return std::max<std::size_t>(1, row.clean_cells.empty() ? more - fewer : fewer);
}

/// Drops some of the first `columns` until the table fits, and returns how many. The first, often a key, stays.
std::size_t drop_columns(RowTable& table, std::size_t columns, std::size_t limit) {
  const std::vector<std::size_t> widths = column_widths(table);
  std::vector<std::size_t> changed;
  std::vector<std::size_t> expendable;
  for (std::size_t i = 1; i < columns; ++i) {
    const bool differs = std::ranges::any_of(table.rows, [i](const auto& row) { return row[i].clean.has_value(); });
    (differs ? changed : expendable).push_back(i);
  }
  if (!changed.empty()) {
    expendable.insert(expendable.begin(), changed.begin() + 1, changed.end());
  }
  std::size_t width = std::reduce(widths.begin(), widths.end()) + (kColumnGap * (widths.size() - 1));
  std::vector<std::size_t> dropped;
  for (; width > limit && !expendable.empty(); expendable.pop_back()) {
    dropped.push_back(expendable.back());
    width -= widths[expendable.back()] + kColumnGap;
  }
  std::ranges::sort(dropped, std::greater<>());
  for (const std::size_t column : dropped) {
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.header.erase(table.header.begin() + offset);
    for (std::vector<ShownCell>& row : table.rows) {
      row.erase(row.begin() + offset);
    }
  }
  return dropped.size();
}

}  // namespace

std::string spelling_of(const Value& value, const Value& other) {
  switch (value.kind) {
    case Value::Kind::kAbsent:
      return "(absent)";
    case Value::Kind::kNull:
      return "NULL";
    case Value::Kind::kBytes:
      return fmt::format("b\"{}\"", value.text);
    case Value::Kind::kFloat:
      return value.text.find_first_not_of("-0123456789") == std::string::npos ? value.text + ".0" : value.text;
    case Value::Kind::kText: {
      const bool bare = !value.text.empty() && trim(value.text) == value.text && value.text != "NULL" &&
                        other.kind == Value::Kind::kText;
      return bare ? value.text : fmt::format("\"{}\"", value.text);
    }
    default:
      return value.text;
  }
}

RowTable row_table(const Difference& difference, const TableLimits& limits) {
  RowTable table{.caption = printable(caption_of(difference)), .note = printable(difference.note)};
  if (difference.rows.empty() || difference.columns.empty()) {
    return table;
  }
  const bool counted = difference.symptom != Symptom::kChanged && difference.symptom != Symptom::kAssertion &&
                       (difference.symptom != Symptom::kExposed || !difference.sink.empty());
  for (const std::string& column : difference.columns) {
    table.header.push_back(excerpt(column, 0, limits.cell_width));
  }
  if (counted) {
    table.header.insert(table.header.end(), {"clean", "now"});
  }
  std::size_t shown = 0;
  for (std::size_t i = 0; i < std::min(limits.rows, difference.rows.size()); ++i) {
    const RowDifference& row = difference.rows[i];
    std::vector<ShownCell>& cells =
        table.rows.emplace_back(cells_of(row, difference.columns.size(), limits.cell_width));
    if (counted) {
      cells.push_back({.text = std::to_string(row.clean_count)});
      cells.push_back({.text = std::to_string(row.count)});
    }
    shown += share_of(row);
  }
  std::vector<std::string> left_out;
  if (difference.count > shown) {
    left_out.push_back("and " + plural(difference.count - shown, "more row"));
  }
  if (const std::size_t dropped = drop_columns(table, difference.columns.size(), limits.width); dropped > 0) {
    left_out.push_back(plural(dropped, "column") + " not shown");
  }
  table.left_out = join(left_out, "; ");
  return table;
}

std::string plain_text(const ShownCell& cell) {
  return cell.clean ? fmt::format("{} -> {}", *cell.clean, cell.text) : cell.text;
}

std::vector<std::size_t> column_widths(const RowTable& table) {
  std::vector<std::size_t> widths;
  for (std::size_t i = 0; i < table.header.size(); ++i) {
    std::size_t& width = widths.emplace_back(display_width(table.header[i]));
    for (const std::vector<ShownCell>& row : table.rows) {
      width = std::max(width, display_width(plain_text(row[i])));
    }
  }
  return widths;
}

}  // namespace samesink
