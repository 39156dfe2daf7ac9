#include <algorithm>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sources/comments.h"
#include "adapters/sources/csv.h"
#include "adapters/sources/framing.h"
#include "adapters/sources/json_scan.h"
#include "adapters/sources/lax_json.h"

namespace samesink {
namespace {

/// Makes strict JSON of what Python and others accept, so that such a record keeps its key. NaN and Infinity become
/// strings. In text that is not UTF-8 each byte becomes one character, which keeps distinct texts distinct.
std::string as_strict_json(std::string_view text) {
  const bool is_unicode = is_utf8(text);
  std::string strict;
  for (const unsigned char c : text) {
    if (c < 0x80 || is_unicode) {
      strict += static_cast<char>(c);
    } else {
      strict += {static_cast<char>(0xC0 | (c >> 6)), static_cast<char>(0x80 | (c & 0x3F))};
    }
  }
  return quote_non_finite(strict, "");
}

}  // namespace

std::size_t start_of_json(const SourceSpec& spec, std::string_view text) {
  return skip_json_space(text, first_unmarked_line(spec, text));
}

void frame_lines(const SourceSpec& spec, Input& input) {
  end_last_line(input.bytes);
  const std::string_view text = input.bytes;
  const char line_break = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  // In a plain log, "#" may start anything.
  const std::string_view first = text.substr(start_of_json(spec, text));
  const bool has_comments =
      spec.comment || first.starts_with('{') || (first.starts_with('[') && format_extension(spec).ends_with("jsonl"));
  const std::size_t start = input.packaging.parquet ? text.find('\n') + 1 : bom_size(text);
  add_blank(input, start);
  std::size_t comments_from = std::string_view::npos;
  for (std::size_t begin = start, end = 0; begin < text.size(); begin = end) {
    end = std::min(text.find(line_break, begin), text.size() - 1) + 1;
    const std::string_view line = text.substr(begin, end - begin);
    if (trim(line).empty()) {
      add_blank(input, end);
    } else if (has_comments && !comment_mark(spec, line).empty()) {
      add_comment(input, end);
      comments_from = std::min(comments_from, begin);
    } else if (is_full(spec, input)) {
      break;
    } else {
      add_record(spec, input, begin, end);
      comments_from = std::string_view::npos;
    }
  }
  if (comments_from != std::string_view::npos) {
    end_with_comments(spec, input, comments_from);
  }
}

void frame_json_array(const SourceSpec& spec, Input& input, std::size_t bracket) {
  const std::string_view text = input.bytes;
  std::size_t begin = skip_json_space(text, bracket + 1);
  if (text.substr(begin).starts_with(']')) {
    return;
  }
  input.prefix = text.substr(0, begin);
  std::size_t stop = 0;
  std::size_t end = 0;
  for (bool more = true; more; begin = skip_json_space(text, stop + 1)) {
    if (text.substr(begin).starts_with('/') || text.substr(begin).starts_with('#')) {
      fail_at(spec, input, begin, "the JSON array holds a comment", "remove it, or give one record on each line");
    }
    stop = end_of_json_value(text, begin);
    if (stop == text.size() || text[stop] == '}') {
      fail_at(spec, input, begin, "the JSON array does not close after this element",
              "look for a missing bracket or quote, or a file that was cut short");
    }
    if (stop == begin) {
      fail_at(spec, input, begin, "the JSON array has a comma with no element beside it", "remove the comma");
    }
    if (input.separator.empty() && end != 0) {
      input.separator = text.substr(end, begin - end);
    }
    end = text.find_last_not_of(kJsonSpace, stop - 1) + 1;
    if (!is_full(spec, input)) {
      add_record(spec, input, begin, end);
    }
    more = text[stop] == ',';
  }
  const std::size_t outermost = start_of_json(spec, text);
  const bool is_wrapped = bracket > outermost;
  if (is_wrapped && end_of_json_value(text, outermost + 1, "}") == text.size()) {
    fail_at(spec, input, stop, "the JSON object around the array does not close",
            "look for a missing bracket or quote, or a file that was cut short");
  }
  if (!is_wrapped && !is_all_comments(spec, text.substr(begin))) {
    fail_at(spec, input, begin, "text follows the end of the JSON array",
            "for one JSON value on each line, name the file *.jsonl");
  }
  input.suffix = text.substr(end);
  if (input.separator.empty()) {
    input.separator = ",";
  }
}

std::optional<Fields> json_record_fields(std::string_view record) {
  std::optional<Fields> fields = json_fields(record);
  return fields ? std::move(fields) : json_fields(as_strict_json(record));
}

}  // namespace samesink
