#pragma once

#include <vector>

#include "adapters/compare/diff.h"
#include "adapters/compare/projection.h"

namespace samesink {

/// How the rows of one table differ in `columns`: at most one Difference for each symptom, with no sink or table set.
[[nodiscard]] std::vector<Difference> diff_rows(const Table& clean, const Table& now, const Columns& columns,
                                                const CompareRules& rules);

}  // namespace samesink
