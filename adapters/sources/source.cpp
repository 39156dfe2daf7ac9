#include "adapters/sources/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/sources/comments.h"
#include "adapters/sources/csv_header.h"
#include "adapters/sources/framing.h"
#include "adapters/sources/packaging.h"
#include "adapters/sources/parquet.h"
#include "adapters/sources/ties.h"

namespace samesink {
namespace {

enum class TextFormat { kCsv, kJsonArray, kLines };

std::string_view content_of(std::string_view bytes) { return trim(bytes.substr(bom_size(bytes))); }

/// By the file's extension where that tells, and otherwise by how it starts.
TextFormat format_of(const SourceSpec& spec, std::string_view bytes) {
  const std::string extension = format_extension(spec);
  const std::string_view text = content_of(bytes);
  if (extension == ".csv" || extension == ".tsv" || spec.delimiter || spec.header_row || spec.data_row) {
    return TextFormat::kCsv;
  }
  const std::string_view json = text.substr(start_of_json(spec, text));
  if (json.starts_with('[') && (extension == ".json" || nlohmann::json::accept(json))) {
    return TextFormat::kJsonArray;
  }
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson" || json.starts_with('{')) {
    return TextFormat::kLines;
  }
  const std::string start = start_without_comments(spec, text);
  const auto is_table = [&](char delimiter) {
    const CsvSample sample(start, delimiter);
    return sample.width > 1 && sample.full_width * 2 > sample.rows.size() &&
           (is_surely_header(sample, 0) ||
            std::ranges::any_of(sample.rows, [](const CsvRow& row) { return looks_like_names(row.cells); }));
  };
  return !named_columns(spec).empty() || std::ranges::any_of(kDelimiters, is_table) ? TextFormat::kCsv
                                                                                    : TextFormat::kLines;
}

/// Reads records' fields in the format that the input's framing shows.
class FieldReader {
 public:
  FieldReader(const SourceSpec& spec, const Input& input) : spec_(spec), input_(input) {
    if (input.packaging.parquet) {
      parquet_.emplace(input.prefix);
    } else if (is_tabular(spec, input)) {
      csv_.emplace(spec, input);
    }
  }

  /// Nothing for a record that should be JSON and is not.
  [[nodiscard]] std::optional<Fields> read(const Record& record) const {
    try {
      if (csv_) {
        return csv_->of(input_.text(record));
      }
      return parquet_ ? parquet_->of(own_text(input_, record)) : json_record_fields(own_text(input_, record));
    } catch (const UserError& error) {
      fail_at(spec_, input_, record.offset, error.what(), error.hint());
    }
  }

  [[nodiscard]] Fields read_or_wrap(const Record& record) const {
    std::optional<Fields> fields = read(record);
    return fields ? std::move(*fields) : Fields{{"value", Value::of_text(trim(own_text(input_, record)))}};
  }

 private:
  const SourceSpec& spec_;
  const Input& input_;
  std::optional<CsvFields> csv_;
  std::optional<ParquetFields> parquet_;
};

void require_column(const SourceSpec& spec, const Input& input, const std::string& key, const std::string& column) {
  constexpr std::size_t kMostListed = 50;
  const FieldReader reader(spec, input);
  std::vector<std::string> seen;
  for (const Record& record : input.records) {
    const Fields fields = reader.read(record).value_or(Fields{});
    if (column.empty() || value_at(fields, column).kind != Value::Kind::kAbsent) {
      return;
    }
    for (const auto& field : fields) {
      if (seen.size() < kMostListed && std::ranges::find(seen, field.first) == seen.end()) {
        seen.push_back(field.first);
      }
    }
  }
  spec.table.fail(key, fmt::format("names \"{}\", but {} has no such column", column, spec.file),
                  seen.empty() ? "none of its records is a JSON object" : "its columns are: " + join(seen, ", "));
}

/// JSON that is spread over lines would otherwise be delivered in pieces, none of them a record.
void refuse_indented_json(const SourceSpec& spec, const Input& input) {
  constexpr std::size_t kLinesAbove = 5;
  for (std::size_t i = 0; i < std::min(kLinesAbove, input.records.size()) && input.separator.empty(); ++i) {
    const std::string_view text = input.text(input.records[i]);
    const std::string_view line = trim(text.substr(0, end_of_line(text, 0)));
    if (line == "[" || (i == 0 && (line == "{" || (line.starts_with('{') && !nlohmann::json::accept(line) &&
                                                   nlohmann::json::accept(content_of(input.bytes)))))) {
      fail_at(spec, input, input.records[i].offset, "this JSON value is spread over several lines",
              "give one record on each line, as `jq -c` writes them, or a JSON array of records");
    }
  }
}

void assign_even_batches(const SourceSpec& spec, Input& input) {
  const std::size_t count = input.records.size();
  const std::size_t batches = std::min(spec.batches, count);
  for (std::size_t i = 0; i < count; ++i) {
    input.records[i].batch = static_cast<std::uint32_t>(i * batches / count + 1);
  }
  for (std::size_t batch = 1; batch <= batches; ++batch) {
    input.batch_labels.push_back(std::to_string(batch));
  }
}

Row whole_record(Fields fields) {
  std::ranges::sort(fields, {}, &Fields::value_type::first);
  Row parts;
  parts.reserve(fields.size() * 2);
  for (auto& [name, value] : fields) {
    parts.push_back({Value::Kind::kText, std::move(name)});
    parts.push_back(std::move(value));
  }
  return parts;
}

/// Sets what depends on the records' fields: ties or twins, and the batches of `batch_by`.
void classify(const SourceSpec& spec, Input& input) {
  const FieldReader reader(spec, input);
  Ties ties;
  Row key(spec.key.size());
  std::unordered_map<std::string, std::uint32_t> batches;
  // A record without the `batch_by` column stays with the one before it.
  std::uint32_t batch = 1;
  for (Record& record : input.records) {
    Fields fields = reader.read_or_wrap(record);
    if (!spec.batch_by.empty()) {
      if (const Value label = value_at(fields, spec.batch_by); label.kind != Value::Kind::kAbsent) {
        const auto [entry, added] = batches.try_emplace(std::string(trim(label.text)), batches.size() + 1);
        if (added) {
          input.batch_labels.push_back(entry->first);
        }
        batch = entry->second;
      }
      record.batch = batch;
    }
    if (key.empty()) {
      ties.add(whole_record(std::move(fields)), {});
    } else {
      std::ranges::transform(spec.key, key.begin(), [&](const std::string& name) { return value_at(fields, name); });
      ties.add(key, spec.order_by.empty() || spec.keeps_latest() ? Value{} : value_at(fields, spec.order_by));
    }
  }
  key.empty() ? ties.mark_twins(input.records) : ties.mark_ties(input.records);
}

/// The footer ends every delivery, as the header starts it.
void cut_footer(const SourceSpec& spec, Input& input) {
  end_last_line(input.bytes);
  std::size_t begin = input.bytes.size();
  for (std::size_t row = 0; row < spec.footer_rows.value_or(0) && begin > 0; ++row) {
    const std::string_view above = std::string_view(input.bytes).substr(0, begin);
    begin = above.find_last_of("\r\n", above.find_last_not_of(" \t\r\n")) + 1;
    begin = begin == above.size() ? 0 : begin;
  }
  if (begin == 0) {
    spec.table.fail("footer_rows", fmt::format("leaves nothing of {}", spec.file));
  }
  input.suffix = input.bytes.substr(begin);
  input.bytes.resize(begin);
}

void require_size(const SourceSpec& spec, std::size_t size) {
  if (size > kLargestSource) {
    spec.table.fail("file", fmt::format("names {}, which is larger than {} GiB", spec.file, kLargestSource >> 30),
                    "check with a sample of it");
  }
}

void frame_text(const SourceSpec& spec, Input& input) {
  const TextFormat format = format_of(spec, input.bytes);
  if (format == TextFormat::kCsv && !spec.records_at.value_or("").empty()) {
    spec.table.fail("records_at", "has no use in a CSV file", "remove it");
  }
  std::optional<std::size_t> bracket = format == TextFormat::kCsv ? std::nullopt : find_wrapped_array(spec, input);
  if (format == TextFormat::kJsonArray) {
    bracket = start_of_json(spec, input.bytes);
  }
  if (!bracket) {
    cut_footer(spec, input);
    format == TextFormat::kCsv ? frame_csv(spec, input) : frame_lines(spec, input);
  } else if (spec.footer_rows.value_or(0) > 0) {
    spec.table.fail("footer_rows", "has no use in a JSON array", "remove it");
  } else {
    frame_json_array(spec, input, *bracket);
  }
}

}  // namespace

bool is_tabular(const SourceSpec& spec, const Input& input) {
  return input.packaging.parquet || (input.separator.empty() && (!content_of(input.prefix).empty() || spec.header_row));
}

std::string_view own_text(const Input& input, const Record& record) {
  const std::string_view text = input.text(record);
  return input.separator.empty() ? text.substr(0, text.find(text.find('\n') == std::string_view::npos ? '\r' : '\n'))
                                 : text;
}

Input split_source(const SourceSpec& spec, std::string bytes) {
  require_size(spec, bytes.size());
  Input input = unpack(spec, std::move(bytes));
  if (input.packaging.parquet) {
    frame_lines(spec, input);
  } else if (!content_of(input.bytes).empty()) {
    frame_text(spec, input);
  }
  if (input.records.empty()) {
    spec.table.fail("file", fmt::format("names {}, which holds no records", spec.file),
                    "a handful of typical records is enough");
  }
  refuse_indented_json(spec, input);
  for (const std::string& column : spec.key) {
    require_column(spec, input, "key", column);
  }
  for (const auto& [column, value] : spec.delete_when) {
    require_column(spec, input, "delete_when", column);
  }
  require_column(spec, input, "order_by", spec.order_by);
  require_column(spec, input, "batch_by", spec.batch_by);
  if (spec.batch_by.empty()) {
    assign_even_batches(spec, input);
  }
  classify(spec, input);
  return input;
}

bool may_end_in_footer(const SourceSpec& spec, const Input& input) {
  const auto is_remark = [&](const Record& record) {
    const std::string_view text = input.text(record);
    const std::string line = lower_case(trim(text.substr(std::min(text.find_first_not_of("\" \t,;|"), text.size()))));
    return any_glob_matches({"total*", "subtotal*", "grand total*", "sum[ :,;|\t]*", "#*", "(* row*)", "```"}, line);
  };
  // Order numbers and colours begin with "#" too.
  return !spec.footer_rows && input.separator.empty() && is_remark(input.records.back()) &&
         !is_remark(input.records.front());
}

Input load_source(const SourceSpec& spec, const std::filesystem::path& project) {
  const std::filesystem::path path = project / spec.file;
  std::string bytes;
  try {
    require_size(spec, std::filesystem::file_size(path));
    bytes = read_file(path);
  } catch (const std::system_error& error) {
    spec.table.fail("file", fmt::format("names {}, which cannot be read: {}", spec.file, error.code().message()),
                    "give the path of a file, relative to the spec");
  }
  return split_source(spec, std::move(bytes));
}

std::string extension_of(const SourceSpec& spec) {
  const std::filesystem::path name = spec.file;
  const bool has_two = lower_case(name.extension().string()) != format_extension(spec);
  return (has_two ? name.stem().extension().string() : "") + name.extension().string();
}

std::string render_records(const SourceSpec& spec, const Input& input, const std::vector<Record>& records) {
  std::vector<std::string_view> pieces = {input.prefix, input.comments};
  for (const Record& record : records) {
    if (&record != records.data() && !input.separator.empty()) {
      pieces.emplace_back(input.separator);
    }
    pieces.push_back(input.text(record));
  }
  pieces.emplace_back(input.suffix);
  return pack(spec, input.packaging, pieces);
}

std::vector<Fields> fields_of(const SourceSpec& spec, const Input& input, const std::vector<Record>& records) {
  const FieldReader reader(spec, input);
  std::vector<Fields> fields;
  fields.reserve(records.size());
  for (const Record& record : records) {
    fields.push_back(reader.read_or_wrap(record));
  }
  return fields;
}

bool is_deletion(const SourceSpec& spec, const Fields& record) {
  return !spec.delete_when.empty() && std::ranges::all_of(spec.delete_when, [&](const auto& condition) {
    const Value value = value_at(record, condition.first);
    return value.kind != Value::Kind::kAbsent && lower_case(trim(value.text)) == lower_case(condition.second);
  });
}

const Value* find_field(const Fields& fields, std::string_view column) {
  auto field = std::ranges::find(fields, column, &Fields::value_type::first);
  if (field == fields.end()) {
    field = std::ranges::find_if(fields, [&](const auto& one) { return same_column(one.first, column); });
  }
  return field == fields.end() ? nullptr : &field->second;
}

}  // namespace samesink
