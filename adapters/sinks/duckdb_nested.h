#pragma once

#include <string>
#include <string_view>

namespace samesink {

/// A nested value as DuckDB prints it, with the entries of every map and the fields of every struct sorted. Null
/// fields are left out, since a file whose struct lacks a field reads the same.
[[nodiscard]] std::string sorted_nested(std::string_view text);

}  // namespace samesink
