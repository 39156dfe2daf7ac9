#pragma once

#include <optional>
#include <string_view>

#include "adapters/compare/snapshot.h"

namespace samesink {

/// Deeper JSON is refused: walking it would exhaust the stack.
inline constexpr int kDeepestJson = 512;

/// JSON text by value: key order and spacing vanish, and integers of any size stay exact.
/// Nothing if it is not JSON. Throws UserError past kDeepestJson.
[[nodiscard]] std::optional<Value> json_value(std::string_view text);

/// A JSON object's members in the text's order; any other JSON value becomes one field, "value".
[[nodiscard]] std::optional<Fields> json_fields(std::string_view text);

/// A JSON array's elements, each as `json_fields` gives it. Nothing if the text is not a JSON array.
[[nodiscard]] std::optional<std::vector<Fields>> json_elements(std::string_view text);

}  // namespace samesink
