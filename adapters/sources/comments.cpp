#include "adapters/sources/comments.h"

#include <algorithm>
#include <array>

#include "adapters/base/text.h"
#include "adapters/sources/csv.h"

namespace samesink {

std::string_view comment_mark(const SourceSpec& spec, std::string_view line) {
  constexpr std::array<std::string_view, 3> kUsualMarks = {"#", "//", "--"};
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  if (spec.comment) {
    return line.starts_with(*spec.comment) ? std::string_view(*spec.comment) : "";
  }
  const auto* mark = std::ranges::find_if(kUsualMarks, [&](std::string_view one) { return line.starts_with(one); });
  return mark == kUsualMarks.end() ? "" : *mark;
}

bool reads_as_prose(std::string_view line, std::string_view mark) {
  const std::string_view rest = line.substr(line.find(mark) + mark.size());
  return rest.starts_with(' ') || rest.starts_with(mark.back()) || (mark == "#" && trim(rest).empty());
}

std::size_t first_unmarked_line(const SourceSpec& spec, std::string_view text) {
  for (std::size_t begin = bom_size(text), end = 0; begin < text.size(); begin = end) {
    end = end_of_line(text, begin);
    if (const std::string_view line = text.substr(begin, end - begin);
        !trim(line).empty() && comment_mark(spec, line).empty()) {
      return begin;
    }
  }
  return text.size();
}

bool is_all_comments(const SourceSpec& spec, std::string_view text) {
  return first_unmarked_line(spec, text) == text.size();
}

std::string start_without_comments(const SourceSpec& spec, std::string_view text) {
  constexpr std::size_t kEnoughLines = 10'000;
  const std::size_t first = first_unmarked_line(spec, text);
  std::string start(text.substr(0, bom_size(text)));
  for (std::size_t kept = 0; kept < kEnoughLines && start.size() < text.size();) {
    const std::size_t begin = start.size();
    const std::string_view line = text.substr(begin, end_of_line(text, begin) - begin);
    const std::string_view mark = comment_mark(spec, line);
    if (!mark.empty() && (spec.comment || reads_as_prose(line, mark) || (begin < first && first < text.size()))) {
      start.append(line.size() - 1, ' ').append(1, '\n');
    } else {
      start += line;
      ++kept;
    }
  }
  return start;
}

void end_with_comments(const SourceSpec& spec, Input& input, std::size_t begin) {
  if (spec.mode == SourceMode::kLog || input.records.empty()) {
    return;
  }
  Record& last = input.records.back();
  input.suffix = input.bytes.substr(begin, last.offset + last.size - begin) + input.suffix;
  last.size = static_cast<std::uint32_t>(begin - last.offset);
}

}  // namespace samesink
