#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "adapters/sources/csv_dialect.h"
#include "adapters/sources/source.h"

namespace samesink {

/// The spec's `delimiter`, or else all the usual ones.
[[nodiscard]] std::string delimiters_for(const SourceSpec& spec);

/// Whether the row has all the columns that the spec names, if it names any.
[[nodiscard]] bool has_named_columns(const SourceSpec& spec, const CsvRow& row);

/// Whether the rows below `row` of the sample show it to be a header: words, years or dates above numbers.
[[nodiscard]] bool is_surely_header(const CsvSample& sample, std::size_t row);

/// The offset of the header, or 0 with `header_row = 0`. Throws a UserError that asks for `header_row` where no line
/// will do, or two would.
[[nodiscard]] std::size_t find_header(const SourceSpec& spec, const Input& input);

/// Where the records start, below a header that ends at `header_end`: there, or at the spec's `data_row`.
/// Throws a UserError that asks for `data_row` if the first row reads like units or types.
[[nodiscard]] std::size_t find_data(const SourceSpec& spec, const Input& input, char delimiter, std::size_t header_end);

}  // namespace samesink
