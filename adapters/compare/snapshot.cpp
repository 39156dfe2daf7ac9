#include "adapters/compare/snapshot.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstring>

namespace samesink {

Value Value::of_float(double number) { return {Kind::kFloat, fmt::format("{}", number)}; }

std::size_t Table::column(const std::string& name) {
  const auto [entry, added] = indexes_.try_emplace(name, columns_.size());
  if (added) {
    columns_.push_back(name);
  }
  return entry->second;
}

void Table::add(const Row& row) {
  for (const Value& cell : row) {
    packed_ += static_cast<char>(cell.kind);
    if (cell.kind > Value::Kind::kNull) {
      const auto length = static_cast<std::uint32_t>(cell.text.size());
      packed_.append(reinterpret_cast<const char*>(&length), sizeof length).append(cell.text);
    }
  }
  ends_.push_back(packed_.size());
}

void Table::add(const Fields& fields) {
  Row cells;
  for (const auto& [name, value] : fields) {
    const std::size_t index = column(name);
    cells.resize(std::max(cells.size(), index + 1));
    cells[index] = value;
  }
  add(cells);
}

Row Table::row(std::size_t index) const {
  Row cells(columns_.size());
  std::size_t at = index == 0 ? 0 : ends_[index - 1];
  for (auto cell = cells.begin(); cell != cells.end() && at < ends_[index]; ++cell) {
    cell->kind = static_cast<Value::Kind>(packed_[at++]);
    if (cell->kind > Value::Kind::kNull) {
      std::uint32_t length = 0;
      std::memcpy(&length, packed_.data() + at, sizeof length);
      cell->text.assign(packed_, at + sizeof length, length);
      at += sizeof length + length;
    }
  }
  return cells;
}

}  // namespace samesink
