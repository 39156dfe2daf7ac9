#include "adapters/sources/ties.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>
#include <optional>
#include <span>

#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string_view take_digits(std::string_view& text, std::size_t most = std::string_view::npos) {
  const std::string_view digits = text.substr(0, std::min(most, text.find_first_not_of(kDigits)));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_one_of(std::string_view& text, std::string_view choices) {
  const bool found = !text.empty() && choices.find(text.front()) != std::string_view::npos;
  text.remove_prefix(found ? 1 : 0);
  return found;
}

int take_number(std::string_view& text, std::size_t most_digits) {
  const std::string_view digits = take_digits(text, most_digits);
  int number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::string_view take_fraction(std::string_view& text) {
  const std::string_view digits = take_one_of(text, ".,") ? take_digits(text) : std::string_view{};
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

/// One spelling for each decimal number, of any length: 1.50, +01.5 and 15e-1 all give "15e-1".
std::optional<std::string> as_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  take_one_of(text, "+-");
  if (text.find_first_of(kDigits) != (text.starts_with('.') ? 1 : 0)) {
    return std::nullopt;
  }
  std::string digits(take_digits(text));
  const std::string_view fraction = take_fraction(text);
  digits += fraction;
  auto exponent = -static_cast<std::int64_t>(fraction.size());
  if (take_one_of(text, "eE")) {
    const int sign = text.starts_with('-') ? -1 : 1;
    take_one_of(text, "+-");
    exponent += std::int64_t{sign} * take_number(text, 3);
  }
  if (!text.empty()) {
    return std::nullopt;
  }
  digits.erase(0, digits.find_first_not_of('0'));
  for (; digits.ends_with('0'); digits.pop_back()) {
    ++exponent;
  }
  return digits.empty() ? "0" : (negative ? "-" : "") + digits + "e" + std::to_string(exponent);
}

struct Spelling {
  char notation = 0;
  std::string text;
};

/// One spelling for each moment that is written year first, with or without a time and a zone.
std::optional<Spelling> as_moment(std::string_view text) {
  if (text.find_first_not_of(kDigits) != 4) {
    return std::nullopt;
  }
  const std::chrono::year year(take_number(text, 4));
  const std::chrono::month month(take_one_of(text, "-/.") ? take_number(text, 2) : 0);
  const std::chrono::day day(take_one_of(text, "-/.") ? take_number(text, 2) : 0);
  if (!(year / month / day).ok()) {
    return std::nullopt;
  }
  std::int64_t seconds = std::chrono::sys_seconds(std::chrono::sys_days(year / month / day)).time_since_epoch().count();
  for (const int unit : {3600, 60, 1}) {
    seconds += take_one_of(text, unit == 3600 ? "Tt " : ":") ? unit * take_number(text, 2) : 0;
  }
  const std::string_view fraction = take_fraction(text);
  text = trim(text);
  const bool zoned = !text.empty();
  const std::int64_t sign = text.starts_with('-') ? -1 : 1;
  if (take_one_of(text, "+-")) {
    seconds -= sign * 3600 * take_number(text, 2);
    take_one_of(text, ":");
    seconds -= sign * 60 * take_number(text, 2);
  }
  if (!text.empty() && text != "Z" && text != "z" && text != "UTC") {
    return std::nullopt;
  }
  return Spelling{zoned ? 'z' : 'l', fmt::format("{}.{}", seconds, fraction)};
}

/// Letters in lower case and numbers without their leading zeros, so that 1/2/2024 is 01.02.2024.
std::string as_words(std::string_view text) {
  std::string words;
  while (!text.empty()) {
    if (const std::string_view digits = take_digits(text); !digits.empty()) {
      words.append(digits.substr(std::min(digits.find_first_not_of('0'), digits.size()))).append(" ");
    } else {
      const auto letter = static_cast<unsigned char>(text.front());
      words.append(std::ispunct(letter) == 0 && letter != ' ' ? 1 : 0, static_cast<char>(std::tolower(letter)));
      text.remove_prefix(1);
    }
  }
  return words;
}

Spelling spell_order(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  if (std::optional<std::string> number = as_number(text)) {
    return {'n', std::move(*number)};
  }
  std::optional<Spelling> moment = as_moment(text);
  return moment ? std::move(*moment) : Spelling{'w', as_words(text)};
}

/// Calls `visit` for each run of two or more neighbours with the same `part`.
template <typename Entry, typename Part, typename Visit>
void for_each_run(std::span<Entry> entries, Part part, Visit visit) {
  for (auto begin = entries.begin(), end = begin; begin != entries.end(); begin = end) {
    end = std::find_if(begin, entries.end(), [&](const Entry& entry) { return entry.*part != (*begin).*part; });
    if (end - begin > 1) {
      visit(std::span(begin, end));
    }
  }
}

}  // namespace

void Ties::add(const Row& key, const Value& order) {
  Hasher hasher;
  for (const Value& part : key) {
    const std::string_view text = trim(part.text);
    const std::optional<std::string> number = as_number(text);
    hasher.add(number ? *number : text);
  }
  const Spelling spelling = spell_order(trim(order.text));
  entries_.push_back(
      {hasher.digest(), digest_of(spelling.text).low, static_cast<std::uint32_t>(entries_.size()), spelling.notation});
}

void Ties::mark_ties(std::vector<Record>& records) {
  std::sort(entries_.begin(), entries_.end());
  // A tie is numbered by its first record, so that the numbers do not depend on the hash.
  const auto tie = [&](std::span<Entry> tied) {
    const std::uint32_t number = std::ranges::min(tied, {}, &Entry::index).index + 1;
    for (const Entry& entry : tied) {
      records[entry.index].tie = number;
    }
  };
  for_each_run(std::span(entries_), &Entry::key, [&](std::span<Entry> same_key) {
    const std::uint32_t first = std::ranges::min(same_key, {}, &Entry::index).index + 1;
    std::ranges::for_each(same_key, [&](const Entry& entry) { records[entry.index].version_of = first; });
    if (std::ranges::all_of(same_key, [&](const Entry& entry) { return entry.notation == same_key[0].notation; })) {
      for_each_run(same_key, &Entry::order, tie);
    } else {
      tie(same_key);
    }
  });
}

void Ties::mark_twins(std::vector<Record>& records) {
  std::sort(entries_.begin(), entries_.end());
  for_each_run(std::span(entries_), &Entry::key, [&](std::span<Entry> twins) {
    for (const Entry& entry : twins) {
      records[entry.index].has_twin = true;
    }
  });
}

}  // namespace samesink
