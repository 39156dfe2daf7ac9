#include "adapters/compare/row_diff.h"

#include <algorithm>

#include "adapters/compare/generated.h"
#include "adapters/compare/matching.h"

namespace samesink {
namespace {

constexpr std::size_t kSampleRows = 20;
// Each column tried on its own costs a pass over the rows that differ. A JSON object keyed by id has thousands.
constexpr std::size_t kMostColumnsTried = 500;

using Pairs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

/// How often a table holds each row.
class Census {
 public:
  explicit Census(Projection& table) : digests_(table.table().size()) {
    for (std::uint32_t row = 0; row < digests_.size(); ++row) {
      digests_[row] = table.digest(row);
    }
    std::ranges::sort(digests_);
  }

  [[nodiscard]] std::size_t of(const Digest& row) const { return std::ranges::equal_range(digests_, row).size(); }

 private:
  std::vector<Digest> digests_;
};

struct Counts {
  Census clean;
  Census now;
};

bool contains(const Columns& columns, const std::string& name) {
  return std::ranges::find(columns, name) != columns.end();
}

Columns without(Columns columns, const Columns& dropped) {
  std::erase_if(columns, [&](const std::string& name) { return contains(dropped, name); });
  return columns;
}

const std::string* find_column(const Columns& columns, std::string_view name) {
  const auto found = std::ranges::find_if(columns, [&](const std::string& one) { return same_column(one, name); });
  return found == columns.end() ? nullptr : &*found;
}

/// Shorter text first among numbers, so that a sample reads 2, 10.
bool reads_before(const RowDifference& left, const RowDifference& right) {
  const auto rank = [](const Value& cell) {
    return std::tuple(cell.kind, cell.kind == Value::Kind::kExact ? cell.text.size() : 0, std::string_view(cell.text));
  };
  return std::ranges::lexicographical_compare(left.cells, right.cells, {}, rank, rank);
}

class RowDiff {
 public:
  RowDiff(const Table& clean, const Table& now, const Columns& columns, const CompareRules& rules)
      : clean_(clean), now_(now), shown_(columns), columns_(columns), rules_(rules), tolerance_(rules.tolerance) {
    // Which of several alike rows is left over follows their digests, which must not follow the columns' order.
    std::ranges::sort(columns_);
  }

  std::vector<Difference> run() {
    Projection clean(clean_, columns_);
    Projection now(now_, columns_);
    if (clean_.size() == now_.size() && clean.digest() == now.digest()) {
      return {};
    }
    unequal_ = match_nearly(clean, now, {clean.all_rows(), now.all_rows()}, tolerance_).left_over;
    if (unequal_.empty()) {
      return {};
    }
    generated_ = generated_columns(clean_, now_, columns_, rules_);
    const Columns confined = confining_columns();
    const bool only_generated = !confined.empty() && without(confined, generated_).empty();
    const bool only_drifted = equal_in(columns_, Tolerance::for_drift());
    const Matching drift = only_drifted ? match(columns_, unequal_, Tolerance::for_drift()) : Matching{};
    std::vector<Difference> differences;
    if (only_generated || only_drifted) {
      differences = {changed(only_generated ? match_without(confined).pairs : drift.pairs)};
    } else {
      differences = classify(confined);
    }
    std::erase_if(differences, [](const Difference& difference) { return difference.count == 0; });
    for (Difference& difference : differences) {
      std::ranges::stable_sort(difference.rows, reads_before);
      difference.confined_to = confined;
      difference.only_generated = only_generated;
      difference.float_drift = drift.largest_gap;
    }
    return differences;
  }

 private:
  [[nodiscard]] Matching match(const Columns& columns, const Sides& rows, const Tolerance& tolerance) const {
    Projection clean(clean_, columns);
    Projection now(now_, columns);
    return match_nearly(clean, now, rows, tolerance);
  }

  [[nodiscard]] bool equal_in(const Columns& columns, const Tolerance& tolerance) const {
    Projection clean(clean_, columns);
    Projection now(now_, columns);
    return all_match(clean, now, unequal_, tolerance);
  }

  [[nodiscard]] Matching match_without(const Columns& dropped) const {
    return match(without(columns_, dropped), unequal_, tolerance_);
  }

  /// Guesses, and returns only a set that was seen to make the tables equal, with no column to spare.
  [[nodiscard]] Columns confining_columns() const {
    if (clean_.size() != now_.size()) {
      return {};
    }
    Columns varying;
    for (const std::string& name : columns_.size() <= kMostColumnsTried ? columns_ : Columns{}) {
      if (!equal_in({name}, tolerance_)) {
        varying.push_back(name);
      }
    }
    Columns both = without(varying, generated_);
    both.insert(both.end(), generated_.begin(), generated_.end());
    std::vector<Columns> guesses = {generated_, varying, both};
    if (const Columns key = pairing_key(); !key.empty() && columns_.size() <= kMostColumnsTried) {
      guesses.push_back(without(columns_, key));
    }
    const auto suffices = [this](const Columns& dropped) { return equal_in(without(columns_, dropped), tolerance_); };
    for (Columns& guess : guesses) {
      if (guess.empty() || guess.size() == columns_.size() || !suffices(guess)) {
        continue;
      }
      for (const std::string& name : Columns(guess)) {
        if (guess.size() > 1 && suffices(without(guess, {name}))) {
          std::erase(guess, name);
        }
      }
      return guess;
    }
    return {};
  }

  [[nodiscard]] Columns source_key() const {
    for (const Columns& names : rules_.source_keys) {
      Columns key;
      for (const std::string& name : names) {
        if (const std::string* column = find_column(columns_, name)) {
          key.push_back(*column);
        }
      }
      if (!key.empty() && key.size() == names.size()) {
        return key;
      }
    }
    return {};
  }

  /// A generated key is a last resort: it shifts when an earlier row comes or goes.
  [[nodiscard]] Columns pairing_key() const {
    const Columns primary = without(clean_.key, columns_).empty() ? clean_.key : Columns{};
    const bool is_natural = !primary.empty() && without(primary, generated_) == primary;
    return is_natural || source_key().empty() ? primary : source_key();
  }

  [[nodiscard]] std::vector<Difference> classify(const Columns& confined) const {
    // Rows that only moved to other generated ids are not the story.
    const bool ids_may_shift = !generated_.empty() && generated_.size() < columns_.size() &&
                               (clean_.size() != now_.size() || !source_key().empty());
    const Columns identity = ids_may_shift ? without(columns_, generated_) : columns_;
    Sides rest = ids_may_shift ? match_without(generated_).left_over : unequal_;

    Projection clean(clean_, identity);
    Projection now(now_, identity);
    const Counts counts{Census(clean), Census(now)};
    const auto is_new = [&](std::uint32_t row) { return counts.clean.of(now.digest(row)) == 0; };
    const auto copies = std::stable_partition(rest.now.begin(), rest.now.end(), is_new);
    const RowList duplicates(copies, rest.now.end());
    rest.now.erase(copies, rest.now.end());

    Columns key = pairing_key();
    if (key.empty() && !confined.empty()) {
      key = without(columns_, confined);
    }
    const bool is_one_row = clean_.size() == 1 && now_.size() == 1;
    const Matching paired = key.empty() && !is_one_row ? Matching{.left_over = rest} : match(key, rest, tolerance_);
    return {listed(Symptom::kDuplicate, now, duplicates, counts),
            listed(Symptom::kMissing, clean, paired.left_over.clean, counts), changed(paired.pairs),
            listed(Symptom::kExtra, now, paired.left_over.now, counts)};
  }

  [[nodiscard]] Difference listed(Symptom symptom, Projection& side, const RowList& rows, const Counts& counts) const {
    Difference difference{.symptom = symptom, .count = rows.size(), .columns = shown_};
    Projection shown(side.table(), shown_);
    std::vector<Digest> sampled;
    for (auto row = rows.begin(); row != rows.end() && sampled.size() < kSampleRows; ++row) {
      if (const Digest digest = side.digest(*row); std::ranges::find(sampled, digest) == sampled.end()) {
        sampled.push_back(digest);
        difference.rows.push_back({shown.copy(*row), {}, counts.clean.of(digest), counts.now.of(digest)});
      }
    }
    return difference;
  }

  [[nodiscard]] Difference changed(const Pairs& pairs) const {
    Difference difference{.symptom = Symptom::kChanged, .count = pairs.size(), .columns = shown_};
    Projection clean(clean_, shown_);
    Projection now(now_, shown_);
    for (std::size_t i = 0; i < std::min(kSampleRows, pairs.size()); ++i) {
      difference.rows.push_back({now.copy(pairs[i].second), clean.copy(pairs[i].first), 1, 1});
    }
    return difference;
  }

  const Table& clean_;
  const Table& now_;
  const Columns& shown_;
  Columns columns_;
  const CompareRules& rules_;
  Tolerance tolerance_;
  Columns generated_;
  Sides unequal_;  ///< The rows with no equal on the other side.
};

}  // namespace

std::vector<Difference> diff_rows(const Table& clean, const Table& now, const Columns& columns,
                                  const CompareRules& rules) {
  return RowDiff(clean, now, columns, rules).run();
}

}  // namespace samesink
