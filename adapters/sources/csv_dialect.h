#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/sources/csv.h"

namespace samesink {

inline constexpr std::string_view kDelimiters = ",;\t|";

/// The start of a file, as one delimiter would split it.
struct CsvSample {
  CsvSample(std::string_view text, char separator);

  char delimiter;
  std::vector<CsvRow> rows;    ///< Blank ones left out.
  std::size_t width = 0;       ///< The commonest number of cells in a row; the larger, of two as common.
  std::size_t full_width = 0;  ///< How many rows have that many.
};

/// Whether the cells could be column names: none is a number or a date, and only the first and the last ones are empty.
[[nodiscard]] bool looks_like_names(const std::vector<std::string>& cells);

/// Whether some column holds digits in both rows, in the same pattern ("r1" and "r27"), as a header would not.
[[nodiscard]] bool alike_as_data(const std::vector<std::string>& first, const std::vector<std::string>& second);

/// What a column is called when no header names it. `index` counts from 0.
[[nodiscard]] std::string unnamed_column(std::size_t index);

}  // namespace samesink
