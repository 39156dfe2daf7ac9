#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// Users' text as one line that cannot steer a terminal or a CI runner. Applying it twice changes nothing more.
[[nodiscard]] std::string printable(std::string_view text);

/// Each line of `text`, printable. A final newline starts no further line.
[[nodiscard]] std::vector<std::string> printable_lines(std::string_view text);

[[nodiscard]] bool is_utf8(std::string_view text);

/// `text` with each byte that is not UTF-8 spelled `\xNN`, as `printable` spells it.
[[nodiscard]] std::string valid_utf8(std::string_view text);

// The rest take printable text.

/// Columns on a terminal.
[[nodiscard]] std::size_t display_width(std::string_view text);

/// At most `width` columns, ending in "..." if it was cut.
[[nodiscard]] std::string clip(std::string_view text, std::size_t width);

/// At least one line. Breaks only at spaces, so a long word overflows.
[[nodiscard]] std::vector<std::string> wrap(std::string_view text, std::size_t width);

/// Whether a character starts at this byte.
[[nodiscard]] constexpr bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

/// `text` as a TOML string, with a `*` for each byte outside ASCII if it is not UTF-8. For globs and prose.
[[nodiscard]] std::string quote_loosely(std::string_view text);

}  // namespace samesink
