#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's name.

namespace samesink {

/// The offset just past the line that starts at `begin`, and its LF, CRLF or lone CR.
[[nodiscard]] std::size_t end_of_line(std::string_view text, std::size_t begin);

/// The length of the UTF-8 byte order mark that `text` starts with, or 0.
[[nodiscard]] std::size_t bom_size(std::string_view text);

struct CsvRow {
  std::size_t begin = 0;  ///< With `end`, its bytes, line break included.
  std::size_t end = 0;
  std::vector<std::string> cells;  ///< None for an empty line.
  bool unclosed = false;           ///< A quote opens here and never closes; the row is then this line alone.

  /// How many cells hold more than spaces.
  [[nodiscard]] std::size_t filled() const;
};

/// Reads delimited text row by row. Every byte after a byte order mark belongs to exactly one row.
class CsvReader {
 public:
  CsvReader(std::string_view text, char delimiter);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader();

  /// The next row, valid until the next call; null at the end.
  [[nodiscard]] const CsvRow* next();

 private:
  bool feed(std::string_view bytes);
  bool finish();
  void reread_first_line();

  std::string_view text_;
  char delimiter_;
  std::unique_ptr<csv_parser> parser_;
  CsvRow row_;
  bool row_ended_ = false;
};

}  // namespace samesink
