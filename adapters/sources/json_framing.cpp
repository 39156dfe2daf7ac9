#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sources/csv.h"
#include "adapters/sources/framing.h"

namespace samesink {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

/// The offset of the comma or bracket that ends the array element at `at`, or the text's size.
std::size_t end_of_element(std::string_view text, std::size_t at) {
  std::size_t depth = 0;
  for (bool in_string = false; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string) {
      at += c == '\\' ? 1 : 0;
      in_string = c != '"';
    } else if (depth == 0 && (c == ',' || c == ']' || c == '}')) {
      return at;
    } else {
      in_string = c == '"';
      depth += c == '[' || c == '{' ? 1 : 0;
      depth -= c == ']' || c == '}' ? 1 : 0;
    }
  }
  return text.size();
}

/// Makes strict JSON of what Python and others accept, so that such a record keeps its key. NaN and Infinity become
/// strings, and each byte one character, which keeps distinct texts distinct whatever their encoding is.
std::string as_strict_json(std::string_view text) {
  std::string strict;
  bool in_string = false;
  bool escaped = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    const std::string_view rest = text.substr(at);
    if (!in_string && (rest.starts_with("NaN") || rest.starts_with("Infinity") || rest.starts_with("-Infinity"))) {
      const std::string_view word = rest.substr(0, rest.find_first_of("Ny", 1) + 1);
      strict.append("\"").append(word).append("\"");
      at += word.size() - 1;
    } else if (c < 0x80) {
      strict += static_cast<char>(c);
    } else {
      strict += {static_cast<char>(0xC0 | (c >> 6)), static_cast<char>(0x80 | (c & 0x3F))};
    }
    in_string = in_string != (c == '"' && !escaped);
    escaped = c == '\\' && !escaped;
  }
  return strict;
}

}  // namespace

void frame_lines(const SourceSpec& spec, Input& input) {
  end_last_line(input.bytes);
  const std::string_view text = input.bytes;
  const char line_break = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  add_blank(input, bom_size(text));
  for (std::size_t begin = bom_size(text), end = 0; begin < text.size(); begin = end) {
    end = std::min(text.find(line_break, begin), text.size() - 1) + 1;
    if (trim(text.substr(begin, end - begin)).empty()) {
      add_blank(input, end);
    } else if (is_full(spec, input)) {
      break;
    } else {
      add_record(spec, input, begin, end);
    }
  }
}

void frame_json_array(const SourceSpec& spec, Input& input) {
  const std::string_view text = input.bytes;
  const auto skip_space = [&](std::size_t at) { return std::min(text.find_first_not_of(kSpace, at), text.size()); };
  std::size_t begin = skip_space(text.find('[') + 1);
  if (text.substr(begin).starts_with(']')) {
    return;
  }
  input.prefix = text.substr(0, begin);
  std::size_t stop = 0;
  std::size_t end = 0;
  for (bool more = true; more; begin = skip_space(stop + 1)) {
    stop = end_of_element(text, begin);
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
    end = text.find_last_not_of(kSpace, stop - 1) + 1;
    if (!is_full(spec, input)) {
      add_record(spec, input, begin, end);
    }
    more = text[stop] == ',';
  }
  if (begin < text.size()) {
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
