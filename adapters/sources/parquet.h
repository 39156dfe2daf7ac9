#pragma once

#include <map>
#include <string>
#include <string_view>

#include "adapters/sources/source.h"

// A Parquet source is held as text, so that a saved finding can carry its rows: a line that gives the columns' types
// and the file's metadata, then a JSON object for each row. The duckdb command converts both ways.

namespace samesink {

/// By its first bytes, or by its name if it is too damaged for that.
[[nodiscard]] bool is_parquet(const SourceSpec& spec, std::string_view bytes);

/// Stops at the spec's `limit`. Throws a UserError for a damaged file, for one with a value that would not come back
/// from the text as it is, and for a spec that does not suit Parquet.
[[nodiscard]] std::string parquet_as_text(const SourceSpec& spec, std::string_view bytes);

/// `text` is the first line of `parquet_as_text`, and any of its other lines.
[[nodiscard]] std::string text_as_parquet(const SourceSpec& spec, const std::string& text);

/// Reads the rows of that text.
class ParquetFields {
 public:
  explicit ParquetFields(std::string_view first_line);

  /// Decimals, bytes and floats have their own kinds, though JSON has no spelling for some.
  [[nodiscard]] std::optional<Fields> of(std::string_view row) const;

 private:
  std::map<std::string, std::string> types_;
};

}  // namespace samesink
