#include "adapters/base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <charconv>
#include <map>
#include <numeric>

namespace samesink {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool glob_matches(const std::string& glob, const std::string& text) {
  return ::fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool any_glob_matches(const std::vector<std::string>& globs, const std::string& text) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return glob_matches(glob, text); });
}

std::string glob_escape(std::string_view text) {
  std::string glob;
  for (const char letter : text) {
    if (letter == '*' || letter == '?' || letter == '[') {
      glob += {'[', letter, ']'};
    } else {
      glob.append(letter == '\\' ? 2 : 1, letter);
    }
  }
  return glob;
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  const std::string typed = lower_case(word);
  const auto distance = [&](const std::string& choice) { return edit_distance(typed, lower_case(choice)); };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end()) {
    return {};
  }
  const bool same_stem = typed.size() > 2 && (nearest->starts_with(typed) || typed.starts_with(*nearest));
  if (same_stem || distance(*nearest) <= std::max<std::size_t>(2, typed.size() / 3)) {
    return fmt::format("did you mean \"{}\"?", *nearest);
  }
  return "the choices are: " + join(choices, ", ");
}

std::string plural(std::size_t count, std::string_view one, std::string_view many) {
  if (count == 1) {
    return fmt::format("1 {}", one);
  }
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/' || folder == "/");
}

bool has_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? std::string_view{}
                                         : text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  boost::split(words, text, !(boost::is_alnum() || boost::is_any_of("_")));
  std::erase(words, "");
  return words;
}

std::string last_lines(std::string_view text) {
  constexpr int kLines = 20;
  text = trim(text);
  std::size_t start = text.size();
  for (int line = 0; line < kLines && start != std::string_view::npos; ++line) {
    start = start == 0 ? std::string_view::npos : text.rfind('\n', start - 1);
  }
  return std::string(text.substr(start + 1));
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '_' || c == '-' || c == '.';
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string shell_quote(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:=@%+,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) {
    return std::string(text);
  }
  std::string quoted = "'";
  for (const char letter : text) {
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return quoted + "'";
}

std::string toml_quote(std::string_view text) {
  const std::map<char, std::string_view> escapes = {
      {'"', "\\\""}, {'\\', "\\\\"}, {'\n', "\\n"}, {'\r', "\\r"}, {'\t', "\\t"}};
  std::string quoted = "\"";
  for (const char letter : text) {
    if (const auto escape = escapes.find(letter); escape != escapes.end()) {
      quoted += escape->second;
    } else if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      quoted += fmt::format("\\u{:04X}", static_cast<int>(letter));
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  constexpr double kLongest = 365.0 * 24 * 3600 * 1000;
  const std::map<std::string, double> units = {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 6e4}, {"min", 6e4}, {"h", 36e5}};
  text = trim(text);
  double amount = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  const auto unit = units.find(lower_case(trim({rest, text.data() + text.size()})));
  if (error != std::errc{} || unit == units.end()) {
    return std::nullopt;
  }
  const double milliseconds = amount * unit->second;
  if (milliseconds >= 0 && milliseconds <= kLongest) {
    return std::chrono::milliseconds(static_cast<std::int64_t>(milliseconds));
  }
  return std::nullopt;
}

}  // namespace samesink
