#include "adapters/base/printable.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <utility>

#include "adapters/base/text.h"

namespace samesink {
namespace {

using CodePoint = boost::locale::utf::code_point;

/// Controls, line separators, bidirectional and zero-width marks, and what XML forbids.
bool is_invisible(CodePoint point) {
  constexpr std::array<std::pair<CodePoint, CodePoint>, 9> kRanges = {{{0x00, 0x1F},
                                                                       {0x7F, 0xA0},
                                                                       {0x061C, 0x061C},
                                                                       {0x200B, 0x200B},
                                                                       {0x200E, 0x200F},
                                                                       {0x2028, 0x202E},
                                                                       {0x2060, 0x2069},
                                                                       {0xFEFF, 0xFEFF},
                                                                       {0xFFF9, 0xFFFF}}};
  return std::ranges::any_of(kRanges, [&](const auto& range) { return range.first <= point && point <= range.second; });
}

std::string escape_of(CodePoint point) {
  switch (point) {
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    case '\t':
      return "\\t";
    default:
      return point < 0x80 ? fmt::format("\\x{:02x}", point) : fmt::format("\\u{:04x}", point);
  }
}

/// Calls `append(result, point, bytes)` for each character, and spells out the bytes that are part of none.
template <typename Append>
std::string respell(std::string_view text, Append append) {
  std::string result;
  while (!text.empty()) {
    const char* next = text.data();
    const CodePoint point = boost::locale::utf::utf_traits<char>::decode(next, text.data() + text.size());
    std::size_t size = 1;
    if (boost::locale::utf::is_valid_codepoint(point)) {
      size = static_cast<std::size_t>(next - text.data());
      append(result, point, text.substr(0, size));
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(size);
  }
  return result;
}

/// CI runners obey `::name` at the start of a line, where wrapping may put any word, and `##name[` anywhere.
bool completes_ci_command(std::string_view before, CodePoint point) {
  if (point == ':' && before.ends_with(':')) {
    before.remove_suffix(1);
    return before.empty() || std::isgraph(static_cast<unsigned char>(before.back())) == 0;
  }
  if (point != '[') {
    return false;
  }
  while (!before.empty() && std::isalpha(static_cast<unsigned char>(before.back())) != 0) {
    before.remove_suffix(1);
  }
  return before.ends_with("##");
}

}  // namespace

std::string printable(std::string_view text) {
  return respell(text, [](std::string& result, CodePoint point, std::string_view bytes) {
    if (is_invisible(point)) {
      result += escape_of(point);
      return;
    }
    if (completes_ci_command(result, point)) {
      result += '\\';
    }
    result += bytes;
  });
}

std::vector<std::string> printable_lines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) {
      line.remove_suffix(1);
    }
    lines.push_back(printable(line));
  }
  return lines;
}

bool is_utf8(std::string_view text) {
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    if (!boost::locale::utf::is_valid_codepoint(boost::locale::utf::utf_traits<char>::decode(next, end))) {
      return false;
    }
  }
  return true;
}

std::string valid_utf8(std::string_view text) {
  return respell(text, [](std::string& result, CodePoint, std::string_view bytes) { result += bytes; });
}

std::size_t display_width(std::string_view text) {
  // fmt knows which characters are wide, and shows it only in how much it pads. None has more columns than bytes.
  const std::size_t padding = fmt::formatted_size("{:<{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string clip(std::string_view text, std::size_t width) {
  constexpr std::string_view kEllipsis = "...";
  if (display_width(text) <= width) {
    return std::string(text);
  }
  std::size_t kept = 0;
  std::size_t used = kEllipsis.size();
  for (std::size_t end = 1; end < text.size(); ++end) {
    if (starts_character(text[end])) {
      used += display_width(text.substr(kept, end - kept));
      if (used > width) {
        break;
      }
      kept = end;
    }
  }
  return fmt::format("{}{}", text.substr(0, kept), kEllipsis);
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  std::size_t used = 0;
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find(' ', 1));
    text.remove_prefix(word.size());
    if (used > 0 && used + display_width(word) > width) {
      lines.emplace_back();
      used = 0;
      word.remove_prefix(1);
    }
    lines.back() += word;
    used += display_width(word);
  }
  return lines;
}

std::string quote_loosely(std::string_view text) {
  std::string loose(text);
  if (!is_utf8(text)) {
    std::ranges::replace_if(loose, [](char byte) { return static_cast<signed char>(byte) < 0; }, '*');
  }
  return toml_quote(loose);
}

}  // namespace samesink
