#pragma once

#include <string>
#include <string_view>

#include "adapters/compare/snapshot.h"

// Reads the text formats of a sink into tables. Bad text is no error: a line that does not parse is kept as it is,
// in a column of its own, so that it shows as a difference.

namespace samesink {

void add_json_lines(std::string_view text, Table& table);

/// Takes the delimiter from the text, preferring `usual_delimiter`, and the first row as the header unless it is data.
/// Gives what it found out about that row.
Part add_csv(std::string_view text, char usual_delimiter, Table& table);

/// A whole `.json` file by value: an object is one row, and an array a numbered row for each element.
[[nodiscard]] Table json_table(std::string_view text);

/// One row that stands for these exact bytes.
[[nodiscard]] Table bytes_table(std::string_view bytes);

}  // namespace samesink
