#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "scenarios/fairness.h"
#include "scenarios/scenario.h"

namespace samesink {

/// Runs a candidate. If it still fails in the same way, gives it back, with its points moved if they had to be.
using StillFails = std::function<std::optional<Scenario>(const Scenario&)>;

/// A smallest scenario that fails as `failing` does: no fault, step, record, copy or switch can be taken from it.
/// Every candidate is fair and holds no fault that `failing` lacks. `suspects` are sets of records to try on
/// their own first, which saves bisecting a large source.
[[nodiscard]] Scenario shrink(Scenario failing, const std::vector<RecordIds>& suspects, const Fairness& fairness,
                              const StillFails& still_fails);

}  // namespace samesink
