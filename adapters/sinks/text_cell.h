#pragma once

#include <string_view>

#include "adapters/compare/snapshot.h"

namespace samesink {

/// A cell of a CSV file. A number with a fraction or an exponent is a float however it is spelt, and a whole one is
/// exact. What only looks like a number stays text: "007", "12e3", more digits than a double holds.
[[nodiscard]] Value cell_value(std::string_view cell, char delimiter);

}  // namespace samesink
