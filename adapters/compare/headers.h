#pragma once

#include <set>

#include "adapters/compare/diff.h"
#include "adapters/compare/pools.h"

namespace samesink {

struct Headers {
  std::set<Line> lines;  ///< The first lines that name columns, as far as the files of both runs tell.
  /// The files may have no header after all, so they are equal too if all their lines are.
  bool in_doubt = false;
};

[[nodiscard]] Headers headers_of(const Pool& pool, const CompareRules& rules);

}  // namespace samesink
