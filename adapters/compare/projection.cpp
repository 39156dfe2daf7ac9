#include "adapters/compare/projection.h"

#include <numeric>
#include <unordered_map>

namespace samesink {

Projection::Projection(const Table& table, const Columns& columns) : table_(table), cells_(columns.size()) {
  std::unordered_map<std::string_view, std::size_t> own;
  for (const std::string& name : table.columns()) {
    own.emplace(name, own.size());
  }
  for (const std::string& name : columns) {
    places_.push_back(own.contains(name) ? own.at(name) : own.size());
  }
}

RowList Projection::all_rows() const {
  RowList rows(table_.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

const std::vector<CellView>& Projection::cells(std::uint32_t row) {
  table_.view(row, stored_);
  for (std::size_t i = 0; i < places_.size(); ++i) {
    cells_[i] = places_[i] < stored_.size() ? stored_[places_[i]] : CellView{};
  }
  return cells_;
}

Row Projection::copy(std::uint32_t row) {
  Row values;
  for (const CellView& cell : cells(row)) {
    values.push_back({cell.kind, std::string(cell.text)});
  }
  return values;
}

Digest Projection::digest(std::uint32_t row) {
  buffer_.clear();
  for (const CellView& cell : cells(row)) {
    const std::uint64_t header = cell.text.size() << 8 | static_cast<std::uint64_t>(cell.kind);
    buffer_.append(reinterpret_cast<const char*>(&header), sizeof header).append(cell.text);
  }
  return digest_of(buffer_);
}

Digest Projection::digest() {
  Digest sum;
  for (std::uint32_t row = 0; row < table_.size(); ++row) {
    sum += digest(row);
  }
  return sum;
}

}  // namespace samesink
