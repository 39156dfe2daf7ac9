#pragma once

#include <optional>

#include "harness/search/search.h"

namespace samesink {

/// Shrinks a suspicion's simplest trial, keeping its symptom and table, and whether it is accepted.
/// Past `deadline` it settles for what it has.
[[nodiscard]] Scenario minimise(const Search& search, Player& player, const Suspicion& suspicion,
                                std::optional<Crew::Clock::time_point> deadline);

}  // namespace samesink
