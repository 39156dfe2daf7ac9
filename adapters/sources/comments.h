#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "adapters/sources/source.h"

namespace samesink {

/// The mark that `line` starts with: the spec's `comment`, or without one any of "#", "//" and "--". Empty if none.
[[nodiscard]] std::string_view comment_mark(const SourceSpec& spec, std::string_view line);

/// Whether the mark is followed as in "# note" or "####", and not as in "#1001".
[[nodiscard]] bool reads_as_prose(std::string_view line, std::string_view mark);

/// The offset of the first line that is neither blank nor marked, or the text's size.
[[nodiscard]] std::size_t first_unmarked_line(const SourceSpec& spec, std::string_view text);

/// Whether `text` holds nothing but blank and marked lines.
[[nodiscard]] bool is_all_comments(const SourceSpec& spec, std::string_view text);

/// The first lines of `text`, enough to tell its shape by, with spaces in place of those that are probably comments.
[[nodiscard]] std::string start_without_comments(const SourceSpec& spec, std::string_view text);

/// Keeps the comments below the last record at the end of every delivery, where a pipeline may count on them. A log
/// has no end, so there they stay with that record. `begin` is the offset of the first of them.
void end_with_comments(const SourceSpec& spec, Input& input, std::size_t begin);

}  // namespace samesink
