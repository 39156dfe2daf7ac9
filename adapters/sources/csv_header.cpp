// The columns that the spec names say which line is the header. Without them the shape of the first rows does, and
// where two readings are as good the user is asked.

#include "adapters/sources/csv_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <span>

#include "adapters/base/text.h"
#include "adapters/sources/comments.h"
#include "adapters/sources/framing.h"

namespace samesink {
namespace {

using Cells = std::vector<std::string_view>;

/// What the rows below `row` hold in one column, less empty cells and repetitions of the whole row.
Cells cells_below(const CsvSample& sample, std::size_t row, std::size_t column) {
  Cells cells;
  for (const CsvRow& other : std::span(sample.rows).subspan(row + 1)) {
    if (column < other.cells.size() && !trim(other.cells[column]).empty() && other.cells != sample.rows[row].cells) {
      cells.push_back(trim(other.cells[column]));
    }
  }
  return cells;
}

bool is_figure(std::string_view cell) { return has_digit(cell) && !looks_like_names({std::string(cell)}); }

bool is_word(std::string_view cell) {
  return !cell.empty() && !has_digit(cell) &&
         !any_glob_matches(
             {"na", "n/a", "#n/a", "nan", "null", "none", "nil", "\\\\n", "-", "--", "[?.]", "inf", "-inf"},
             lower_case(cell));
}

/// The year in "2019", "2019-03", "2019 Q1" or "31/03/2019", or 0.
int year_in(std::string_view cell) {
  constexpr std::size_t kDigits = 4;
  constexpr int kEarliest = 1800;
  constexpr int kLatest = 2100;
  const bool ends_date = glob_matches("*[0-9][/.]*[0-9][/.]????", std::string(cell));
  if (cell.size() > kDigits && !ends_date && std::string_view("-/ QMW").find(cell[kDigits]) == std::string_view::npos) {
    return 0;
  }
  const std::string_view digits = ends_date ? cell.substr(cell.size() - kDigits) : cell.substr(0, kDigits);
  int year = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), year);
  return year >= kEarliest && year <= kLatest ? year : 0;
}

/// Whether the row's figures are distinct years or dates, close to each other, above columns of something else.
bool names_periods(const CsvSample& sample, std::size_t row) {
  constexpr int kWidestStep = 10;
  std::set<std::string_view> periods;
  int previous = 0;
  for (std::size_t column = 0; column < sample.rows[row].cells.size(); ++column) {
    const std::string_view cell = trim(sample.rows[row].cells[column]);
    if (!is_figure(cell)) {
      continue;
    }
    const int year = year_in(cell);
    const Cells below = cells_below(sample, row, column);
    if (year == 0 || (previous != 0 && std::abs(year - previous) > kWidestStep) || !periods.insert(cell).second ||
        std::ranges::all_of(below, [](std::string_view other) { return year_in(other) != 0; })) {
      return false;
    }
    previous = year;
  }
  return periods.size() > 1;
}

/// Whether a cell is what no column is called: a figure, an address, a price, or a value that recurs below it.
bool holds_a_value(const CsvSample& sample, std::size_t row) {
  constexpr std::size_t kShortestId = 8;
  for (std::size_t column = 0; column < sample.rows[row].cells.size(); ++column) {
    const std::string_view cell = trim(sample.rows[row].cells[column]);
    const Cells below = cells_below(sample, row, column);
    const auto is_like_it = [&](std::string_view other) { return other.size() == cell.size() && has_digit(other); };
    const bool is_id =
        cell.size() >= kShortestId && has_digit(cell) && !below.empty() && std::ranges::all_of(below, is_like_it);
    if (is_figure(cell) || is_id || std::ranges::count(below, cell) > 0 ||
        any_glob_matches({"?*@?*.?*", "*://*", "$[0-9]*", "true", "false"}, lower_case(cell))) {
      return true;
    }
  }
  return false;
}

bool is_like_data(const CsvSample& sample, std::size_t row) {
  const bool like_the_next =
      row + 1 < sample.rows.size() && alike_as_data(sample.rows[row].cells, sample.rows[row + 1].cells);
  return (like_the_next || holds_a_value(sample, row)) && !is_surely_header(sample, row);
}

[[noreturn]] void ask_for_header(const SourceSpec& spec, const Input& input, std::size_t offset,
                                 const std::string& problem) {
  fail_at(spec, input, offset, problem,
          fmt::format("say which line holds the column names: {} = {}, or 0 if none does",
                      spec.table.full_name("header_row"), line_at(input, offset)));
}

/// The line above the sample's first row, if it starts like a comment and is the header all the same: "#id,name".
std::optional<std::size_t> marked_header(const SourceSpec& spec, const Input& input, const CsvSample& sample) {
  const std::string_view above = std::string_view(input.bytes).substr(0, sample.rows.front().begin);
  const std::size_t begin =
      std::max(above.find_last_of("\r\n", above.find_last_not_of(" \t\r\n")) + 1, bom_size(above));
  const std::string_view line = above.substr(begin);
  const std::string_view mark = comment_mark(spec, line);
  if (spec.comment || mark.empty() || is_surely_header(sample, 0)) {
    return std::nullopt;
  }
  const CsvSample alone(line, sample.delimiter);
  if (alone.width != sample.width || (sample.width == 1 && reads_as_prose(line, mark)) ||
      trim(line).find_first_not_of("-+|") == std::string_view::npos) {
    return std::nullopt;
  }
  const bool heads_data = is_like_data(sample, 0);
  if (holds_a_value(alone, 0)) {
    ask_for_header(spec, input, begin, "this line looks like data or a comment, not like column names");
  }
  if (!heads_data && reads_as_prose(line, mark)) {
    ask_for_header(spec, input, begin, "either this comment or the line below it could hold the column names");
  }
  return begin;
}

std::size_t header_by_shape(const SourceSpec& spec, const Input& input, const CsvSample& sample) {
  const auto end = sample.rows.end();
  const auto index = [&](auto row) { return static_cast<std::size_t>(row - sample.rows.begin()); };
  auto first = std::ranges::find_if(sample.rows, [](const CsvRow& row) { return row.filled() > 1; });
  const bool is_list = sample.width == 1 || first == end;
  first = is_list ? sample.rows.begin() : first;
  const auto header = is_list ? end : std::find_if(first, end, [&](const CsvRow& row) {
    return row.cells.size() >= sample.width && row.filled() * 2 > sample.width &&
           (looks_like_names(row.cells) ||
            is_surely_header(sample, static_cast<std::size_t>(&row - sample.rows.data())));
  });
  if (header == end || is_like_data(sample, index(header))) {
    if (is_like_data(sample, index(first)) || (first != sample.rows.begin() && !looks_like_names(first->cells))) {
      ask_for_header(spec, input, first->begin, "this line looks like data, not like column names");
    }
    return first->begin;
  }
  const auto as_full = [&](const CsvRow& row) { return row.filled() >= header->filled(); };
  if (header != first && (looks_like_names(first->cells) || std::any_of(first, header, as_full))) {
    ask_for_header(spec, input, first->begin, "either this line or a later one could hold the column names");
  }
  return header->begin;
}

std::optional<std::size_t> header_by_names(const SourceSpec& spec, std::string_view text) {
  std::optional<std::size_t> begin;
  for (const char delimiter : delimiters_for(spec)) {
    const CsvSample sample(text, delimiter);
    const auto row = std::ranges::find_if(sample.rows, [&](const CsvRow& one) { return has_named_columns(spec, one); });
    if (row != sample.rows.end() && (!begin || row->begin < *begin)) {
      begin = row->begin;
    }
  }
  return begin;
}

/// Whether the sample's first row has no figure where the rest have only those, and elsewhere at most a type or a unit.
bool starts_with_units(const CsvSample& sample) {
  bool above_figures = false;
  for (std::size_t column = 0; column < sample.rows.front().cells.size(); ++column) {
    const std::string cell = lower_case(trim(sample.rows.front().cells[column]));
    const Cells below = cells_below(sample, 0, column);
    if (below.size() > 1 && std::ranges::all_of(below, is_figure) && !is_figure(cell)) {
      above_figures = above_figures || !cell.empty();
    } else if (!any_glob_matches({"", "-", "(*)", "\\[*]", "str", "string", "text", "varchar*", "bool", "boolean"},
                                 cell)) {
      return false;
    }
  }
  return above_figures;
}

std::size_t start_of_line(const Input& input, std::size_t number) {
  std::size_t begin = 0;
  for (std::size_t line = 1; line < number && begin < input.bytes.size(); ++line) {
    begin = end_of_line(input.bytes, begin);
  }
  return begin;
}

std::size_t stated_header(const SourceSpec& spec, const Input& input) {
  const std::size_t begin = start_of_line(input, *spec.header_row);
  if (*spec.header_row > 0 && trim(input.bytes.substr(begin, end_of_line(input.bytes, begin) - begin)).empty()) {
    spec.table.fail("header_row", fmt::format("is {}, but {} has nothing on that line", *spec.header_row, spec.file));
  }
  return begin;
}

}  // namespace

std::string delimiters_for(const SourceSpec& spec) {
  return spec.delimiter ? std::string(1, *spec.delimiter) : std::string(kDelimiters);
}

bool has_named_columns(const SourceSpec& spec, const CsvRow& row) {
  const std::vector<std::string> names = named_columns(spec);
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return std::ranges::any_of(row.cells, [&](const std::string& cell) { return same_column(cell, name); });
  });
}

bool is_surely_header(const CsvSample& sample, std::size_t row) {
  const std::vector<std::string>& cells = sample.rows[row].cells;
  // A row with figures of its own needs more proof.
  const std::size_t enough =
      std::ranges::any_of(cells, [](const std::string& cell) { return is_figure(trim(cell)); }) ? 2 : 1;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const Cells below = cells_below(sample, row, column);
    if (is_word(trim(cells[column])) && below.size() >= enough && std::ranges::all_of(below, is_figure)) {
      return true;
    }
  }
  return names_periods(sample, row);
}

std::size_t find_header(const SourceSpec& spec, const Input& input) {
  if (spec.header_row) {
    return stated_header(spec, input);
  }
  const std::string start = start_without_comments(spec, input.bytes);
  for (const std::string_view text : {std::string_view(start), std::string_view(input.bytes)}) {
    if (const std::optional<std::size_t> begin = header_by_names(spec, text)) {
      return *begin;
    }
  }
  std::vector<CsvSample> samples;
  for (const char delimiter : delimiters_for(spec)) {
    samples.emplace_back(start, delimiter);
  }
  const CsvSample& sample = *std::ranges::max_element(
      samples, {}, [](const CsvSample& one) { return std::pair(one.width > 1 ? one.full_width : 0, one.width); });
  if (sample.rows.empty()) {
    return 0;
  }
  const std::optional<std::size_t> marked = marked_header(spec, input, sample);
  return marked ? *marked : header_by_shape(spec, input, sample);
}

std::size_t find_data(const SourceSpec& spec, const Input& input, char delimiter, std::size_t header_end) {
  if (spec.data_row) {
    const std::size_t begin = std::max(start_of_line(input, *spec.data_row), bom_size(input.bytes));
    if (begin < header_end) {
      spec.table.fail("data_row", fmt::format("is {}, which is not below the header of {}", *spec.data_row, spec.file));
    }
    return begin;
  }
  const CsvSample sample(start_without_comments(spec, std::string_view(input.bytes).substr(header_end)), delimiter);
  if (spec.header_row != 0 && !sample.rows.empty() && starts_with_units(sample)) {
    const std::size_t begin = header_end + sample.rows.front().begin;
    const int line = line_at(input, begin);
    fail_at(spec, input, begin, "this line looks like the columns' units or types, not like a record",
            fmt::format("say which line holds the first record: {} = {}, or {} if this is one",
                        spec.table.full_name("data_row"), line + 1, line));
  }
  return header_end;
}

}  // namespace samesink
