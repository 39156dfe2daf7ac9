// Whether a number that differs is a total that a record moved once too often, or not at all. Its direction alone does
// not say, for a record may take away as well as add. How much the runs wrote, beside the clean run, decides.

#include <algorithm>
#include <cmath>
#include <map>

#include "adapters/base/text.h"
#include "harness/explain/clues.h"

namespace samesink {
namespace {

enum class Direction { kAwayFromZero, kTowardsZero };

bool is_close(double one, double other) {
  return std::abs(one - other) <= 1e-6 * std::max(std::abs(one), std::abs(other));
}

/// Each number in `fields`, and each running sum of a column.
std::vector<double> amounts_in(const Fields& fields) {
  std::vector<double> amounts;
  std::map<std::string, double> sums;
  for (const auto& [column, value] : fields) {
    if (const std::optional<double> number = number_in(value)) {
      amounts.insert(amounts.end(), {std::abs(*number), std::abs(sums[column] += *number)});
    }
  }
  return amounts;
}

/// Those of every delivered field, and each count of records.
std::vector<double> amounts_and_counts(const Clues& clues) {
  Fields all;
  for (const auto& [id, fields] : clues.deliveries) {
    all.insert(all.end(), fields.begin(), fields.end());
  }
  std::vector<double> amounts = amounts_in(all);
  for (std::size_t count = 1; count <= clues.deliveries.size(); ++count) {
    amounts.push_back(static_cast<double>(count));
  }
  return amounts;
}

/// Whether every changed cell is a number that has moved that way by one of `amounts`, or has doubled.
bool is_off_by(const Clues& clues, Direction direction, const std::vector<double>& amounts) {
  const auto is_off = [&](const Clues::Cell& cell) {
    const std::optional<double> clean = number_in(cell.clean);
    const std::optional<double> now = number_in(cell.now);
    if (!clean || !now || (std::abs(*now) > std::abs(*clean)) != (direction == Direction::kAwayFromZero)) {
      return false;
    }
    const auto is_the_gap = [&](double amount) { return is_close(std::abs(*now - *clean), amount); };
    return is_close(*now, 2 * *clean) || std::ranges::any_of(amounts, is_the_gap);
  };
  return clues.first.symptom == Symptom::kChanged && !clues.changed.empty() &&
         std::ranges::all_of(clues.changed, is_off);
}

/// The attempt's commits and changing requests in the sink that differs.
std::size_t writes_in(const Clues& clues, const Attempt* attempt) {
  const auto writes = [&](const Effect& effect) {
    return effect.sink == clues.first.sink && (effect.op == Op::kRequest ? !effect.reads_only : clues.lasts(effect));
  };
  return done_in(attempt, writes).size();
}

bool wrote_more_than_clean_run(const Clues& clues) {
  const auto total = [&](const std::vector<Attempt>& attempts) {
    std::size_t sum = 0;
    std::ranges::for_each(attempts, [&](const Attempt& attempt) { sum += writes_in(clues, &attempt); });
    return sum;
  };
  return total(clues.evidence.attempts) > total(clues.evidence.clean_attempts);
}

/// Whether work was done again, and no retry passed over any.
bool only_repeated(const Clues& clues) {
  if (clues.struck == nullptr) {
    return clues.has_only({Fault::kRerun, Fault::kReplay, Fault::kDuplicate, Fault::kEvict});
  }
  return wrote_more_than_clean_run(clues) &&
         (clues.retry == nullptr ||
          writes_in(clues, clues.retry) >= writes_in(clues, clean_counterpart(clues.evidence, *clues.struck)));
}

}  // namespace

Fields Clues::operands() const {
  const auto is_copied = [&](const Value& value) {
    return std::ranges::any_of(first.rows, [&](const RowDifference& row) {
      for (std::size_t column = 0; column < row.clean_cells.size(); ++column) {
        if (row.clean_cells[column] == row.cells[column] && row.cells[column].text == value.text) {
          return true;
        }
      }
      return false;
    });
  };
  Fields found;
  for (const auto& [id, fields] : deliveries) {
    const std::vector<std::string>& key = spec.sources[evidence.scenario.data->input_of(id)].key;
    std::ranges::copy_if(fields, std::back_inserter(found), [&](const auto& field) {
      return std::ranges::count(key, lower_case(field.first), lower_case) == 0 && !is_copied(field.second);
    });
  }
  return found;
}

bool Clues::counted_twice() const {
  if (is_off_by(*this, Direction::kAwayFromZero, amounts_and_counts(*this))) {
    return !interrupted() || wrote_more_than_clean_run(*this);
  }
  // Counts and ids are left out here, or a flag that flips back from 1 to 0 would pass for a total.
  return is_off_by(*this, Direction::kTowardsZero, amounts_in(operands())) && only_repeated(*this);
}

bool Clues::left_uncounted() const {
  const std::vector<double> amounts = amounts_and_counts(*this);
  return !only_repeated(*this) &&
         (is_off_by(*this, Direction::kTowardsZero, amounts) ||
          (is_off_by(*this, Direction::kAwayFromZero, amounts) && !wrote_more_than_clean_run(*this)));
}

}  // namespace samesink
