#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "adapters/compare/diff.h"

namespace samesink {

struct ShownCell {
  std::string text;
  std::optional<std::string> clean;  ///< What the clean run has in its place, where that differs.
};

/// A Difference as printable text, cut down to what a reader can take in.
struct RowTable {
  std::string caption;  ///< "1 duplicate row in warehouse.payments".
  std::string note;
  std::vector<std::string> header;  ///< Ends in "clean" and "now" where it matters how often a row is there.
  std::vector<std::vector<ShownCell>> rows;
  std::string left_out;  ///< "and 12 more rows; 3 columns not shown", or empty.
};

struct TableLimits {
  std::size_t rows = 0;
  std::size_t cell_width = 0;
  std::size_t width = 0;  ///< Met by dropping columns, unchanged ones first, down to the first changed one.
};

inline constexpr std::size_t kColumnGap = 2;

/// Text is bare unless it could be mistaken: for a blank, for NULL, or for `other`, which is of another type.
[[nodiscard]] std::string spelling_of(const Value& value, const Value& other);

[[nodiscard]] RowTable row_table(const Difference& difference, const TableLimits& limits);

/// "1250", or "1250 -> 2500" for a changed cell.
[[nodiscard]] std::string plain_text(const ShownCell& cell);

/// The widest plain text in each column, the header included.
[[nodiscard]] std::vector<std::size_t> column_widths(const RowTable& table);

}  // namespace samesink
