// "Within tolerance" is not transitive, so sorting both tables and walking them in step can pair the wrong rows.
// Here it is a bipartite matching. Equal rows are paired first. Rows that differ only in numbers form a group;
// within it each unpaired row looks for a free partner, then for an augmenting path. Candidates come from a
// window in the group's most varied number, which keeps the usual case near n log n.

#include "adapters/compare/matching.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <span>

#include "adapters/base/number.h"

namespace samesink {
namespace {

using Kind = Value::Kind;

constexpr std::uint32_t kNone = UINT32_MAX;
// Comparisons for one group's augmenting paths. Only thousands of rows within tolerance of one another reach it.
constexpr std::int64_t kPathBudget = 50'000'000;

using Hashed = std::vector<std::pair<Digest, std::uint32_t>>;

Hashed sorted_by_digest(Projection& table, const RowList& rows) {
  // Rows are read in the order of storage, which is several times quicker than jumping about.
  RowList places(rows.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](std::uint32_t i) { return rows[i]; });
  Hashed hashed(rows.size());
  for (const std::uint32_t i : places) {
    hashed[i] = {table.digest(rows[i]), rows[i]};
  }
  std::stable_sort(hashed.begin(), hashed.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return hashed;
}

struct Number {
  double value = 0;
  bool is_float = false;
  std::string_view text;
};

/// A row as its numbers, those inside JSON included, and a digest of all the rest.
struct Shape {
  Digest rest;
  std::vector<Number> numbers;
  bool has_float = false;
};

void add_number(std::string_view text, bool is_float, Shape& shape, Hasher& rest) {
  const std::optional<double> value = parse_number<double>(text);
  if (!value || !std::isfinite(*value)) {
    rest.add(text).add(is_float ? 1 : 0);
    return;
  }
  rest.add(UINT64_MAX);
  shape.numbers.push_back({*value, is_float, text});
  shape.has_float = shape.has_float || is_float;
}

void add_json(std::string_view json, Shape& shape, Hasher& rest) {
  std::size_t plain = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (in_string || c == '"') {
      at += c == '\\' ? 1 : 0;
      in_string = in_string != (c == '"');
    } else if (c == '-' || (c >= '0' && c <= '9')) {
      const std::string_view number = json.substr(at, json.find_first_of(",]})= ", at) - at);
      rest.add(json.substr(plain, at - plain));
      add_number(number, number.find_first_of(".eE") != std::string_view::npos, shape, rest);
      plain = at + number.size();
      at = plain - 1;
    }
  }
  rest.add(json.substr(plain));
}

Shape shape_of(const std::vector<CellView>& cells) {
  Shape shape;
  Hasher rest;
  for (const CellView& cell : cells) {
    if (cell.kind == Kind::kFloat || cell.kind == Kind::kExact) {
      add_number(cell.text, cell.kind == Kind::kFloat, shape, rest);
    } else if (cell.kind == Kind::kJson) {
      add_json(cell.text, shape, rest.add(static_cast<std::uint64_t>(cell.kind)));
    } else {
      rest.add(static_cast<std::uint64_t>(cell.kind)).add(cell.text);
    }
  }
  shape.rest = rest.digest();
  return shape;
}

bool are_near(const Number& a, const Number& b, const Tolerance& tolerance) {
  if (!a.is_float && !b.is_float) {
    return a.text == b.text;
  }
  // JavaScript, jq and awk print the float 6.0 as 6, so 6 may be next to 6.000000000000001. 6 and 6.0 differ in type.
  const Number& whole = a.is_float ? b : a;
  if (a.is_float != b.is_float && (a.value == b.value || whole.text.find('.') != std::string_view::npos)) {
    return false;
  }
  return tolerance.allows(a.value, b.value);
}

/// The rows that differ only in their numbers.
class Group {
 public:
  void add_clean(std::uint32_t row, Shape shape) { clean_.push_back(node(row, std::move(shape))); }
  void add_now(std::uint32_t row, Shape shape) { now_.push_back(node(row, std::move(shape))); }
  void add_pair(std::uint32_t clean_row, std::uint32_t now_row, Shape shape) {
    add_clean(clean_row, shape);
    add_now(now_row, std::move(shape));
    pair(clean_.size() - 1, now_.size() - 1);
  }

  /// Pairs rows that are both free. Returns whether moving the pairs around could pair more.
  bool pair_free_rows(const Tolerance& tolerance) {
    prepare(tolerance);
    RowList in_order(clean_.size());
    std::iota(in_order.begin(), in_order.end(), 0);
    std::ranges::stable_sort(in_order, {}, [this](std::uint32_t i) { return place(clean_[i]); });
    auto first_free = by_place_.cbegin();
    for (const std::uint32_t i : in_order) {
      const std::span<const std::uint32_t> near = window(clean_[i]);
      const auto end = by_place_.cbegin() + (near.data() + near.size() - by_place_.data());
      first_free = std::max(first_free, end - static_cast<std::ptrdiff_t>(near.size()));
      first_free = std::find_if(first_free, by_place_.cend(), [this](std::uint32_t j) { return is_free(now_[j]); });
      // The first candidate is always looked at, however little budget is left.
      for (auto j = first_free; j < end && is_free(clean_[i]) && (j == first_free || --budget_ > 0); ++j) {
        if (is_free(now_[*j]) && is_near(i, *j)) {
          pair(i, *j);
        }
      }
    }
    return has_float_ && std::ranges::any_of(clean_, is_free) && std::ranges::any_of(now_, is_free);
  }

  void augment(const Tolerance& tolerance) {
    prepare(tolerance);
    // Rows that a failed search reached lead nowhere, so their marks stay until a search succeeds.
    std::map<std::uint32_t, std::uint32_t> reached_from;
    for (std::uint32_t start = 0; start < clean_.size(); ++start) {
      if (is_free(clean_[start]) && augment_from(start, reached_from)) {
        reached_from.clear();
      }
    }
  }

  void report(Matching& matching) const {
    for (std::uint32_t i = 0; i < clean_.size(); ++i) {
      if (is_free(clean_[i])) {
        matching.left_over.clean.push_back(clean_[i].row);
      } else {
        matching.pairs.emplace_back(clean_[i].row, now_[clean_[i].partner].row);
        matching.largest_gap = std::max(matching.largest_gap, gap(i, clean_[i].partner));
      }
    }
    for (const Node& row : now_) {
      if (is_free(row)) {
        matching.left_over.now.push_back(row.row);
      }
    }
  }

 private:
  struct Node {
    std::uint32_t row = 0;
    std::uint32_t partner = kNone;
    std::vector<Number> numbers;
  };

  static bool is_free(const Node& row) { return row.partner == kNone; }

  Node node(std::uint32_t row, Shape shape) {
    has_float_ = has_float_ || shape.has_float;
    return {row, kNone, std::move(shape.numbers)};
  }

  void pair(std::uint32_t i, std::uint32_t j) {
    clean_[i].partner = j;
    now_[j].partner = i;
  }

  [[nodiscard]] double place(const Node& row) const { return row.numbers[axis_].value; }

  [[nodiscard]] double gap(std::uint32_t i, std::uint32_t j) const {
    double largest = 0;
    for (std::size_t k = 0; k < clean_[i].numbers.size(); ++k) {
      const double one = relative_gap(clean_[i].numbers[k].value, now_[j].numbers[k].value);
      largest = std::max(largest, one <= kLargestDrift ? one : 0);
    }
    return largest;
  }

  [[nodiscard]] bool is_near(std::uint32_t i, std::uint32_t j) const {
    return std::ranges::equal(clean_[i].numbers, now_[j].numbers,
                              [this](const Number& a, const Number& b) { return are_near(a, b, tolerance_); });
  }

  /// Takes as the axis the number whose values fall into the most separate windows.
  void prepare(const Tolerance& tolerance) {
    tolerance_ = tolerance;
    budget_ = kPathBudget;
    std::size_t most = 0;
    std::vector<double> values(now_.size());
    for (std::size_t k = 0; !now_.empty() && k < now_.front().numbers.size(); ++k) {
      std::ranges::transform(now_, values.begin(), [k](const Node& row) { return row.numbers[k].value; });
      std::ranges::sort(values);
      const auto same_window = [this](double a, double b) { return std::abs(a - b) <= tolerance_.reach(a); };
      const auto windows =
          static_cast<std::size_t>(std::unique(values.begin(), values.end(), same_window) - values.begin());
      axis_ = windows > most ? k : axis_;
      most = std::max(most, windows);
    }
    by_place_.resize(now_.size());
    std::iota(by_place_.begin(), by_place_.end(), 0);
    std::ranges::stable_sort(by_place_, {}, [this](std::uint32_t j) { return place(now_[j]); });
  }

  [[nodiscard]] std::span<const std::uint32_t> window(const Node& row) const {
    const auto place_of = [this](std::uint32_t j) { return place(now_[j]); };
    return {std::ranges::lower_bound(by_place_, place(row) - tolerance_.reach(place(row)), {}, place_of),
            std::ranges::upper_bound(by_place_, place(row) + tolerance_.reach(place(row)), {}, place_of)};
  }

  bool augment_from(std::uint32_t start, std::map<std::uint32_t, std::uint32_t>& reached_from) {
    RowList queue = {start};
    for (std::size_t next = 0; next < queue.size() && budget_ > 0; ++next) {
      for (std::uint32_t j : window(clean_[queue[next]])) {
        --budget_;
        if (!is_near(queue[next], j) || !reached_from.emplace(j, queue[next]).second) {
          continue;
        }
        if (!is_free(now_[j])) {
          queue.push_back(now_[j].partner);
          continue;
        }
        while (j != kNone) {
          const std::uint32_t i = reached_from.at(j);
          const std::uint32_t former = clean_[i].partner;
          pair(i, j);
          j = former;
        }
        return true;
      }
    }
    return false;
  }

  std::vector<Node> clean_;
  std::vector<Node> now_;
  RowList by_place_;  ///< Indexes into `now_`.
  std::size_t axis_ = 0;
  Tolerance tolerance_{std::nullopt};
  std::int64_t budget_ = 0;
  bool has_float_ = false;
};

bool holds_float(Projection& table, const RowList& rows) {
  return std::ranges::any_of(rows, [&](std::uint32_t row) { return shape_of(table.cells(row)).has_float; });
}

/// Digests that do not depend on the order of rows.
struct Sums {
  Sums(Projection& table, RowList listed) {
    std::ranges::sort(listed);
    for (const std::uint32_t row : listed) {
      rows += table.digest(row);
      const std::vector<CellView>& cells = table.cells(row);
      columns.resize(cells.size(), Digest{});
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i].kind == Kind::kFloat || cells[i].kind == Kind::kJson) {
          columns[i].reset();
        } else if (columns[i]) {
          *columns[i] += digest_of(cells[i].text);
        }
      }
    }
  }

  Digest rows;
  std::vector<std::optional<Digest>> columns;  ///< Nothing for one that may hold a float.
};

}  // namespace

bool all_match(Projection& clean, Projection& now, const Sides& rows, const Tolerance& tolerance) {
  if (rows.clean.size() != rows.now.size()) {
    return false;
  }
  const Sums left(clean, rows.clean);
  const Sums right(now, rows.now);
  const auto may_match = [](const auto& a, const auto& b) { return !a || !b || a == b; };
  return left.rows == right.rows || (std::ranges::equal(left.columns, right.columns, may_match) &&
                                     match_nearly(clean, now, rows, tolerance).left_over.empty());
}

Matching match_exactly(Projection& clean, Projection& now, const Sides& rows) {
  const Hashed left = sorted_by_digest(clean, rows.clean);
  const Hashed right = sorted_by_digest(now, rows.now);
  Matching matching;
  for (auto a = left.begin(), b = right.begin(); a != left.end() || b != right.end();) {
    if (b == right.end() || (a != left.end() && a->first < b->first)) {
      matching.left_over.clean.push_back((a++)->second);
    } else if (a == left.end() || b->first < a->first) {
      matching.left_over.now.push_back((b++)->second);
    } else {
      matching.pairs.emplace_back((a++)->second, (b++)->second);
    }
  }
  return matching;
}

Matching match_nearly(Projection& clean, Projection& now, const Sides& rows, const Tolerance& tolerance) {
  Matching exact = match_exactly(clean, now, rows);
  const Sides& rest = exact.left_over;
  if (rest.clean.empty() || rest.now.empty() || (!holds_float(clean, rest.clean) && !holds_float(now, rest.now))) {
    return exact;
  }
  Matching matching;
  std::map<Digest, Group> groups;
  for (const std::uint32_t row : rest.clean) {
    if (Shape shape = shape_of(clean.cells(row)); shape.numbers.empty()) {
      matching.left_over.clean.push_back(row);
    } else {
      Group& group = groups[shape.rest];
      group.add_clean(row, std::move(shape));
    }
  }
  for (const std::uint32_t row : rest.now) {
    Shape shape = shape_of(now.cells(row));
    if (const auto group = groups.find(shape.rest); group == groups.end()) {
      matching.left_over.now.push_back(row);
    } else {
      group->second.add_now(row, std::move(shape));
    }
  }
  std::map<Digest, Group*> unsettled;
  for (auto& [digest, group] : groups) {
    if (group.pair_free_rows(tolerance)) {
      unsettled.emplace(digest, &group);
    }
  }
  for (const auto& [clean_row, now_row] : exact.pairs) {
    Shape shape = unsettled.empty() ? Shape{} : shape_of(clean.cells(clean_row));
    if (const auto group = unsettled.find(shape.rest); group == unsettled.end()) {
      matching.pairs.emplace_back(clean_row, now_row);
    } else {
      group->second->add_pair(clean_row, now_row, std::move(shape));
    }
  }
  for (const auto& group : unsettled) {
    group.second->augment(tolerance);
  }
  for (const auto& group : groups) {
    group.second.report(matching);
  }
  return matching;
}

}  // namespace samesink
