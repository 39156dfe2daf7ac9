#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/base/toml_table.h"
#include "adapters/compare/snapshot.h"
#include "scenarios/record.h"

namespace samesink {

enum class SourceMode { kBatch, kLog, kFiles, kStdin, kTable, kHttp, kSnapshot };

/// Where on this machine a service takes its webhooks.
struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
  std::string target;  ///< The path, with its query.
};

/// A `[source]` or `[sources.NAME]` table.
struct SourceSpec {
  TomlTable table;  ///< For the places of errors that only the data shows.
  std::string name;
  std::string file;  ///< Relative to the project.
  SourceMode mode = SourceMode::kBatch;
  std::string dir;        ///< In `files` mode.
  std::string into_sink;  ///< With `into_table`, in `table` mode.
  std::string into_table;
  Endpoint url;  ///< In `http` mode.
  std::vector<std::string> key;
  std::string order_by;
  std::size_t batches = 1;
  std::string batch_by;
  std::optional<std::size_t> limit;
  std::optional<char> delimiter;
  std::optional<std::size_t> header_row;
  std::optional<std::size_t> data_row;
  std::optional<std::size_t> footer_rows;
  std::optional<std::string> comment;     ///< What starts a comment line; empty if nothing does.
  std::optional<std::string> records_at;  ///< The member of a JSON object that holds the records; empty if none does.
  bool pace = false;
  bool upserts = false;  ///< In `table` mode, a record replaces the row with its key.
  /// A record that has all these values removes its key's row.
  std::vector<std::pair<std::string, std::string>> delete_when;
  std::string stamp;  ///< The column that gets the time of the delivery.

  /// A run finds only each key's latest record.
  [[nodiscard]] bool keeps_latest() const { return upserts || mode == SourceMode::kSnapshot; }
};

[[nodiscard]] SourceSpec read_source_spec(const std::string& name, const TomlTable& table);

/// Cuts a source file's bytes into records and batches. Throws a UserError that names the line and the cause
/// for a file that is malformed, ambiguous, empty, too large or without a column that the spec names.
[[nodiscard]] Input split_source(const SourceSpec& spec, std::string bytes);

/// Whether the last record reads like a total or a comment, while `footer_rows` does not say.
[[nodiscard]] bool may_end_in_footer(const SourceSpec& spec, const Input& input);

/// Reads `spec.file` below `project` and splits it.
[[nodiscard]] Input load_source(const SourceSpec& spec, const std::filesystem::path& project);

/// What the name of a batch's file ends with in `files` mode: ".jsonl", ".csv.gz".
[[nodiscard]] std::string extension_of(const SourceSpec& spec);

/// The bytes of a file that holds `records`, in the input's own format, dialect, encoding and compression.
/// In `log` mode they begin with the bytes for any leading part of `records`, less a footer or a closing bracket.
[[nodiscard]] std::string render_records(const SourceSpec& spec, const Input& input,
                                         const std::vector<Record>& records);

/// The fields of each of `records`, under the file's own column names. CSV fields are text. It needs only
/// the input's framing and those records' bytes, so it also serves an input that a saved finding carries.
[[nodiscard]] std::vector<Fields> fields_of(const SourceSpec& spec, const Input& input,
                                            const std::vector<Record>& records);

/// Whether `delete_when` holds of a record.
[[nodiscard]] bool is_deletion(const SourceSpec& spec, const Fields& record);

/// The field that a spec means by `column`, whatever its letter case or stray spaces; null if there is none.
[[nodiscard]] const Value* find_field(const Fields& fields, std::string_view column);

}  // namespace samesink
