#include "adapters/sources/csv_dialect.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::size_t kSampleRows = 100;

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

/// "7d_total" is a name, and "2024-01-31T08:00" is not.
bool is_number_or_date(std::string_view cell) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  return is_digit(cell.front()) && (std::ranges::none_of(cell, is_letter) || std::ranges::count_if(cell, is_digit) > 3);
}

std::string digit_pattern(std::string_view cell) {
  std::string pattern;
  for (const char c : cell) {
    if (!is_digit(c) || !pattern.ends_with('0')) {
      pattern += is_digit(c) ? '0' : c;
    }
  }
  return pattern;
}

}  // namespace

CsvSample::CsvSample(std::string_view text, char separator) : delimiter(separator) {
  CsvReader reader(text, delimiter);
  std::map<std::size_t, std::size_t> widths;
  for (const CsvRow* row = reader.next(); row != nullptr && rows.size() < kSampleRows; row = reader.next()) {
    if (row->filled() > 0) {
      rows.push_back(*row);
      ++widths[row->cells.size()];
    }
  }
  for (const auto& [cells, count] : widths) {
    if (count >= full_width) {
      width = cells;
      full_width = count;
    }
  }
}

bool looks_like_names(const std::vector<std::string>& cells) {
  std::size_t named = cells.size();
  while (named > 0 && trim(cells[named - 1]).empty()) {
    --named;
  }
  for (std::size_t i = 0; i < named; ++i) {
    const std::string_view cell = trim(cells[i]);
    const std::size_t first = cell.find_first_not_of("+-.");
    if (first == std::string_view::npos ? i > 0 : is_number_or_date(cell.substr(first))) {
      return false;
    }
  }
  return named > 0;
}

bool alike_as_data(const std::vector<std::string>& first, const std::vector<std::string>& second) {
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    if (first[i] != second[i] && digit_pattern(first[i]) == digit_pattern(second[i])) {
      return true;
    }
  }
  return false;
}

std::string unnamed_column(std::size_t index) { return "column" + std::to_string(index + 1); }

}  // namespace samesink
