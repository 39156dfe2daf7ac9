#include "adapters/sources/framing.h"

#include <fmt/core.h>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sources/csv.h"

namespace samesink {

std::string format_extension(const SourceSpec& spec) {
  const std::filesystem::path name = lower_case(spec.file);
  return (name.extension() == ".gz" || name.extension() == ".gzip" ? name.stem() : name).extension();
}

int line_at(const Input& input, std::size_t offset) {
  int line = 1;
  for (std::size_t at = end_of_line(input.bytes, 0); at <= offset && at < input.bytes.size();
       at = end_of_line(input.bytes, at)) {
    ++line;
  }
  return line;
}

void fail_at(const SourceSpec& spec, const Input& input, std::size_t offset, const std::string& problem,
             const std::string& hint) {
  // The first line of a Parquet file's text is no row.
  throw UserError(Location{spec.file, line_at(input, offset) - (input.packaging.parquet ? 1 : 0)}, problem, hint);
}

void add_record(const SourceSpec& spec, Input& input, std::size_t begin, std::size_t end) {
  if (end - begin > kLargestRecord) {
    fail_at(spec, input, begin, fmt::format("this record is larger than {} MiB", kLargestRecord >> 20),
            "check with smaller records");
  }
  if (input.records.size() == kMostRecords) {
    fail_at(spec, input, begin, fmt::format("the file holds more than {} records", kMostRecords),
            fmt::format("use the first ones only: {} = 10000", spec.table.full_name("limit")));
  }
  input.records.push_back({.offset = begin,
                           .size = static_cast<std::uint32_t>(end - begin),
                           .position = static_cast<std::uint32_t>(input.records.size() + 1)});
}

void add_blank(Input& input, std::size_t end) {
  if (input.records.empty() && input.comments.empty()) {
    input.prefix.append(input.bytes, input.prefix.size(), end - input.prefix.size());
  } else {
    add_comment(input, end);
  }
}

void add_comment(Input& input, std::size_t end) {
  if (input.records.empty()) {
    const std::size_t begin = input.prefix.size() + input.comments.size();
    input.comments.append(input.bytes, begin, end - begin);
  } else {
    input.records.back().size = static_cast<std::uint32_t>(end - input.records.back().offset);
  }
}

void end_last_line(std::string& bytes) {
  if (!bytes.ends_with('\n') && !bytes.ends_with('\r')) {
    const std::string_view first_line = std::string_view(bytes).substr(0, end_of_line(bytes, 0));
    bytes += first_line.ends_with("\r\n") ? "\r\n" : first_line.ends_with('\r') ? "\r" : "\n";
  }
}

bool is_full(const SourceSpec& spec, const Input& input) { return spec.limit && input.records.size() >= *spec.limit; }

std::vector<std::string> named_columns(const SourceSpec& spec) {
  std::vector<std::string> names = spec.key;
  names.insert(names.end(), {spec.order_by, spec.batch_by});
  std::erase(names, "");
  return names;
}

Value value_at(const Fields& fields, std::string_view path) {
  if (const Value* found = find_field(fields, path)) {
    return *found;
  }
  const std::size_t dot = path.find('.');
  const Value* outer = dot == std::string_view::npos ? nullptr : find_field(fields, path.substr(0, dot));
  return outer != nullptr && outer->kind == Value::Kind::kJson
             ? value_at(json_fields(outer->text).value_or(Fields{}), path.substr(dot + 1))
             : Value{};
}

std::vector<std::string> key_of(const SourceSpec& spec, const Fields& record) {
  std::vector<std::string> key;
  key.reserve(spec.key.size());
  for (const std::string& column : spec.key) {
    key.push_back(value_at(record, column).text);
  }
  return key;
}

}  // namespace samesink
