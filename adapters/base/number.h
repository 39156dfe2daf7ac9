#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace samesink {

/// The number that the whole of `text` spells, if a `Number` can hold it.
template <typename Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace samesink
