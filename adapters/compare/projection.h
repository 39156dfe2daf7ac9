#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/compare/snapshot.h"

namespace samesink {

using Columns = std::vector<std::string>;
/// Indexes of rows in one table.
using RowList = std::vector<std::uint32_t>;

/// A table seen through a list of columns. One that it lacks is absent in every row.
class Projection {
 public:
  Projection(const Table& table, const Columns& columns);

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] RowList all_rows() const;

  /// Valid until the next call of any method.
  [[nodiscard]] const std::vector<CellView>& cells(std::uint32_t row);
  [[nodiscard]] Row copy(std::uint32_t row);
  [[nodiscard]] Digest digest(std::uint32_t row);

  /// Of all its rows, in any order.
  [[nodiscard]] Digest digest();

 private:
  const Table& table_;
  std::vector<std::size_t> places_;
  std::vector<CellView> stored_;
  std::vector<CellView> cells_;
  std::string buffer_;
};

}  // namespace samesink
