#pragma once

#include <string>
#include <string_view>

namespace samesink {

/// Python writes NaN, Infinity and -Infinity, which JSON lacks. Each becomes a string: `prefix`, and then the word.
[[nodiscard]] std::string quote_non_finite(std::string_view json, std::string_view prefix);

}  // namespace samesink
