// No store records who chose an id, so the values must tell. Mistaking the database's ids for the pipeline's would
// make a finding of nothing, while the opposite only leaves a check inconclusive: in doubt, they are generated.

#include "adapters/compare/generated.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "adapters/base/number.h"

namespace samesink {
namespace {

using Ids = std::vector<std::int64_t>;
using Texts = std::vector<std::string_view>;

Texts texts_in(const Table& table, const std::string& column) {
  Texts texts;
  Projection only(table, {column});
  for (const std::uint32_t row : only.all_rows()) {
    texts.push_back(only.cells(row)[0].text);
  }
  return texts;
}

/// In order. None unless all are whole numbers.
Ids ids_in(const Table& table, const std::string& column) {
  Ids ids;
  for (const std::string_view text : texts_in(table, column)) {
    const auto id = parse_number<Ids::value_type>(text);
    if (!id) {
      return {};
    }
    ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

std::uint64_t step_to(const Ids& ids, std::size_t i) {
  return static_cast<std::uint64_t>(ids[i]) - static_cast<std::uint64_t>(ids[i - 1]);
}

bool is_gapless(const Ids& ids) {
  return std::ranges::adjacent_find(ids, [](std::int64_t a, std::int64_t b) { return a != b - 1; }) == ids.end();
}

/// Whether all neighbours are further apart than a counter gets by losing `most_lost` ids to replaced rows.
bool are_scattered(const Ids& clean, const Ids& now, std::uint64_t most_lost) {
  Ids all;
  std::ranges::merge(clean, now, std::back_inserter(all));
  std::uint64_t increment = 0;
  for (std::size_t i = 1; i < all.size(); ++i) {
    increment = std::gcd(increment, step_to(all, i));
  }
  const auto is_scattered = [&](const Ids& ids) {
    for (std::size_t i = 1; i < ids.size(); ++i) {
      if (step_to(ids, i) / increment <= most_lost) {
        return false;
      }
    }
    return ids.size() > 1;
  };
  return increment > 0 && is_scattered(clean) && is_scattered(now);
}

/// The values of one column in the clean run and the trial, and the source's columns that hold them all.
struct Origin {
  Texts values;
  std::vector<Texts> candidates;
};

Origin origin_of(const Table& clean, const Table& now, const std::string& column, const Table& records) {
  Origin origin{texts_in(clean, column)};
  std::ranges::copy(texts_in(now, column), std::back_inserter(origin.values));
  for (const std::string& name : records.columns()) {
    Texts candidate = texts_in(records, name);
    const std::set<std::string_view> held(candidate.begin(), candidate.end());
    if (std::ranges::all_of(origin.values, [&](std::string_view value) { return held.contains(value); })) {
      origin.candidates.push_back(std::move(candidate));
    }
  }
  return origin;
}

/// Whether every row has the two values that one record has in the same two columns.
bool travel_together(const Origin& id, const Origin& other) {
  using Pairs = std::set<std::pair<std::string_view, std::string_view>>;
  const auto pairs_of = [](const Texts& left, const Texts& right) {
    Pairs pairs;
    for (std::size_t i = 0; i < left.size(); ++i) {
      pairs.emplace(left[i], right[i]);
    }
    return pairs;
  };
  const Pairs in_rows = pairs_of(id.values, other.values);
  return std::ranges::any_of(id.candidates, [&](const Texts& left) {
    return std::ranges::any_of(
        other.candidates, [&](const Texts& right) { return std::ranges::includes(pairs_of(left, right), in_rows); });
  });
}

bool comes_from_source(const Table& clean, const Table& now, const std::string& column, const Table& records) {
  const Origin id = origin_of(clean, now, column, records);
  std::size_t witnesses = 0;
  for (const std::string& name : id.candidates.empty() ? Columns{} : clean.columns()) {
    if (const Origin other = name == column ? Origin{} : origin_of(clean, now, name, records);
        !other.candidates.empty()) {
      if (!travel_together(id, other)) {
        return false;
      }
      ++witnesses;
    }
  }
  return witnesses > 0;
}

bool pipeline_filled(const Table& clean, const Table& now, const std::string& column, const CompareRules& rules) {
  constexpr std::uint64_t kFewestLost = 100;
  constexpr std::uint64_t kLostForEachRecord = 10;
  const Ids before = ids_in(clean, column);
  const Ids after = ids_in(now, column);
  // 1, 2, 3 is in most sources too, by chance.
  if (before.empty() || (before.front() == 1 && is_gapless(before) && is_gapless(after))) {
    return false;
  }
  const Table* records = rules.source_records.get();
  const std::uint64_t most_lost = kFewestLost + (records != nullptr ? kLostForEachRecord * records->size() : 0);
  return are_scattered(before, after, most_lost) ||
         (records != nullptr && comes_from_source(clean, now, column, *records));
}

}  // namespace

Columns generated_columns(const Table& clean, const Table& now, const Columns& columns, const CompareRules& rules) {
  Columns generated;
  for (const std::string& name : columns) {
    const auto is_namesake = [&](const std::string& other) { return same_column(other, name); };
    const bool may_be =
        std::ranges::count(clean.generated, name) > 0 ||
        (!name.empty() && name == clean.maybe_generated && std::ranges::none_of(rules.source_columns, is_namesake));
    if (may_be && !pipeline_filled(clean, now, name, rules)) {
      generated.push_back(name);
    }
  }
  return generated;
}

}  // namespace samesink
