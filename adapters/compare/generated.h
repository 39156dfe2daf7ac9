#pragma once

#include "adapters/compare/diff.h"
#include "adapters/compare/projection.h"

namespace samesink {

/// Those of `columns` that the database filled: it is able to, and nothing shows that the pipeline gave the values.
[[nodiscard]] Columns generated_columns(const Table& clean, const Table& now, const Columns& columns,
                                        const CompareRules& rules);

}  // namespace samesink
