#pragma once

#include <functional>

#include "harness/engine/results.h"

namespace samesink {

/// Shrinks a failure's simplest trial, keeping its symptom and table, and whether it is accepted.
/// Once `out_of_time` says so, it settles for what it has.
[[nodiscard]] Scenario minimise(Player& player, const FailureKind& kind, const Failure& failure, const Spec& spec,
                                const std::function<bool()>& out_of_time);

}  // namespace samesink
