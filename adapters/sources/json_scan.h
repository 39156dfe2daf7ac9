#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

// Finds where JSON values lie without parsing them, since a record keeps its bytes and may itself be malformed.

namespace samesink {

inline constexpr std::string_view kJsonSpace = " \t\r\n";

[[nodiscard]] inline std::size_t skip_json_space(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(kJsonSpace, at), text.size());
}

/// The offset of the first of `stops` from `at` that is outside strings and brackets, or the text's size.
[[nodiscard]] inline std::size_t end_of_json_value(std::string_view text, std::size_t at,
                                                   std::string_view stops = ",]}") {
  std::size_t depth = 0;
  for (bool in_string = false; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string) {
      at += c == '\\' ? 1 : 0;
      in_string = c != '"';
    } else if (depth == 0 && stops.find(c) != std::string_view::npos) {
      return at;
    } else {
      in_string = c == '"';
      depth += c == '[' || c == '{' ? 1 : 0;
      depth -= c == ']' || c == '}' ? 1 : 0;
    }
  }
  return text.size();
}

}  // namespace samesink
