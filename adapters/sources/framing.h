#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/sources/source.h"

// What each source format provides: where its records lie, and what fields they hold.

namespace samesink {

inline constexpr std::size_t kLargestSource = std::size_t{1} << 30;
inline constexpr std::size_t kLargestRecord = std::size_t{64} << 20;
inline constexpr std::size_t kMostRecords = 20'000'000;

/// The extension that says what the file's text is, in lower case: ".csv" for "Orders.CSV.gz".
[[nodiscard]] std::string format_extension(const SourceSpec& spec);

/// The line of the source file that holds `offset`, from 1.
[[nodiscard]] int line_at(const Input& input, std::size_t offset);

/// Throws a UserError at the line of the source file that holds `offset`.
[[noreturn]] void fail_at(const SourceSpec& spec, const Input& input, std::size_t offset, const std::string& problem,
                          const std::string& hint);

/// Adds the bytes from `begin` to `end` as the next record.
void add_record(const SourceSpec& spec, Input& input, std::size_t begin, std::size_t end);

/// Blank lines, up to `end`, are no record: they travel with what precedes them.
void add_blank(Input& input, std::size_t end);

/// Nor are comments.
void add_comment(Input& input, std::size_t end);

/// Ends the last line with the file's own line break, if it has none.
void end_last_line(std::string& bytes);

/// Whether the input has as many records as `limit` asks for.
[[nodiscard]] bool is_full(const SourceSpec& spec, const Input& input);

/// The columns that `key`, `order_by` and `batch_by` name.
[[nodiscard]] std::vector<std::string> named_columns(const SourceSpec& spec);

/// As `find_field`, and "after.id" also reaches into a nested object. Absent if there is no such field.
[[nodiscard]] Value value_at(const Fields& fields, std::string_view path);

/// The texts of a record's `key` columns.
[[nodiscard]] std::vector<std::string> key_of(const SourceSpec& spec, const Fields& record);

/// The offset of the text's first JSON value, below any comments.
[[nodiscard]] std::size_t start_of_json(const SourceSpec& spec, std::string_view text);

/// The offset of the array that holds the records, if the text is one JSON object around them. Throws a UserError
/// that asks for `records_at` where that is in doubt.
[[nodiscard]] std::optional<std::size_t> find_wrapped_array(const SourceSpec& spec, const Input& input);

// Each of these sets the framing and the records from `input.bytes`.
void frame_lines(const SourceSpec& spec, Input& input);
void frame_json_array(const SourceSpec& spec, Input& input, std::size_t bracket);
void frame_csv(const SourceSpec& spec, Input& input);

/// Whether the input's framing names the columns, so that a record's text means nothing by itself.
[[nodiscard]] bool is_tabular(const SourceSpec& spec, const Input& input);
/// A line or an element, without the comments that travel with it.
[[nodiscard]] std::string_view own_text(const Input& input, const Record& record);

/// Nothing for a record that is not JSON.
[[nodiscard]] std::optional<Fields> json_record_fields(std::string_view record);

/// Splits the records of an input that `frame_csv` made.
class CsvFields {
 public:
  CsvFields(const SourceSpec& spec, const Input& input);

  /// A short row lacks its last fields, and a long one has more.
  [[nodiscard]] Fields of(std::string_view record) const;

 private:
  char delimiter_;
  std::vector<std::string> names_;
};

}  // namespace samesink
