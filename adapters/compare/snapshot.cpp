#include "adapters/compare/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>

#include "adapters/base/error.h"
#include "adapters/base/text.h"

namespace samesink {

Value Value::of_decimal(std::string digits) {
  if (digits.find('.') != std::string::npos) {
    const std::size_t last = digits.find_last_not_of('0');
    digits.erase(digits[last] == '.' ? last : last + 1);
  }
  return {Kind::kExact, std::move(digits)};
}

Value Value::of_float(double number) { return {Kind::kFloat, fmt::format("{}", number)}; }

void require_sink_size(std::size_t bytes, std::string_view what) {
  if (bytes > kLargestSink) {
    throw UserError(fmt::format("{} holds more than {} GiB", what, kLargestSink >> 30),
                    "check with fewer records (source.limit), or leave bulky tables out with exclude");
  }
}

bool same_column(std::string_view left, std::string_view right) {
  return std::ranges::equal(trim(left), trim(right),
                            [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
}

std::size_t Table::column(const std::string& name) {
  const auto [entry, added] = indexes_.try_emplace(name, columns_.size());
  if (added) {
    columns_.push_back(name);
  }
  return entry->second;
}

std::size_t Table::new_column(const std::string& name) {
  std::string unused = name;
  for (int number = 2; indexes_.contains(unused); ++number) {
    unused = fmt::format("{} ({})", name, number);
  }
  return column(unused);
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
  require_sink_size(bytes(), "a table");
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

void Table::add_all(const Table& other) {
  std::vector<std::size_t> places;
  places.reserve(other.columns_.size());
  for (const std::string& name : other.columns_) {
    places.push_back(column(name));
  }
  Row cells(columns_.size());
  std::vector<CellView> theirs;
  for (std::size_t index = 0; index < other.size(); ++index) {
    other.view(index, theirs);
    for (std::size_t i = 0; i < places.size(); ++i) {
      cells[places[i]].kind = theirs[i].kind;
      cells[places[i]].text = theirs[i].text;
    }
    add(cells);
  }
}

Row Table::row(std::size_t index) const {
  std::vector<CellView> views;
  view(index, views);
  Row cells;
  cells.reserve(views.size());
  for (const CellView& cell : views) {
    cells.push_back({cell.kind, std::string(cell.text)});
  }
  return cells;
}

void Table::view(std::size_t index, std::vector<CellView>& cells) const {
  cells.assign(columns_.size(), {});
  std::size_t at = index == 0 ? 0 : ends_[index - 1];
  for (auto cell = cells.begin(); cell != cells.end() && at < ends_[index]; ++cell) {
    cell->kind = static_cast<Value::Kind>(packed_[at++]);
    if (cell->kind > Value::Kind::kNull) {
      std::uint32_t length = 0;
      std::memcpy(&length, packed_.data() + at, sizeof length);
      cell->text = {packed_.data() + at + sizeof length, length};
      at += sizeof length + length;
    }
  }
}

}  // namespace samesink
