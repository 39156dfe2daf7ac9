#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// Shell-style matching in which `*` matches `/` too.
[[nodiscard]] bool glob_matches(const std::string& glob, const std::string& text);
[[nodiscard]] bool any_glob_matches(const std::vector<std::string>& globs, const std::string& text);

/// The glob that matches `text` alone.
[[nodiscard]] std::string glob_escape(std::string_view text);

/// `did you mean "x"?` when a choice is close to `word`, and otherwise the list of choices.
[[nodiscard]] std::string suggest(std::string_view word, const std::vector<std::string>& choices);

/// "1 row", "2 rows". `many` defaults to `one` plus "s".
[[nodiscard]] std::string plural(std::size_t count, std::string_view one, std::string_view many = {});

/// Whether `path` is `folder` or lies below it.
[[nodiscard]] bool is_within(std::string_view path, std::string_view folder);

[[nodiscard]] bool has_digit(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Its runs of letters, digits and underscores.
[[nodiscard]] std::vector<std::string> words_of(std::string_view text);

/// The end of what a program printed, for a message.
[[nodiscard]] std::string last_lines(std::string_view text);

/// `text` as one word of a shell command, quoted only where it must be.
[[nodiscard]] std::string shell_quote(std::string_view text);

/// As a part of a URL.
[[nodiscard]] std::string percent_encoded(std::string_view text);

/// `text` as a TOML string. Requires valid UTF-8.
[[nodiscard]] std::string toml_quote(std::string_view text);

/// Reads "250ms", "60s", "1.5m" or "2h"; a bare number is seconds.
[[nodiscard]] std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

}  // namespace samesink
