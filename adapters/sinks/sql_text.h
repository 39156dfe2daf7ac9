#pragma once

#include <string>
#include <string_view>

namespace samesink {

/// `text` between two `quote`s, with those inside it doubled.
[[nodiscard]] inline std::string sql_quoted(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) {
    quoted.append(c == quote ? 2 : 1, c);
  }
  return quoted + quote;
}

[[nodiscard]] inline std::string sql_name(std::string_view name) { return sql_quoted(name, '"'); }
[[nodiscard]] inline std::string sql_string(std::string_view text) { return sql_quoted(text, '\''); }

}  // namespace samesink
