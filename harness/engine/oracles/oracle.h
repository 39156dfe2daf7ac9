#pragma once

#include <vector>

#include "harness/engine/history.h"

namespace samesink {

using Differences = std::vector<Difference>;

/// One way in which a trial can be wrong. `clean` has a reading; `trial` has none if it did not get to its end.
using Oracle = Differences (*)(const History& trial, const History& clean);

/// What every oracle holds against `trial`, the most telling first.
[[nodiscard]] Differences judge(const History& trial, const History& clean);

/// The same for two readings of runs that got through.
[[nodiscard]] Differences compare(const std::shared_ptr<const Reading>& clean,
                                  const std::shared_ptr<const Reading>& now);

}  // namespace samesink
