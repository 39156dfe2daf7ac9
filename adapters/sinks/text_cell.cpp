#include "adapters/sinks/text_cell.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "adapters/base/number.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// Without the zeros at either end.
std::string significant_digits(std::string_view number) {
  std::string digits;
  std::ranges::copy_if(number.substr(0, number.find_first_of("eE")), std::back_inserter(digits), is_decimal_digit);
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

/// An exact decimal may be longer than a double, and its last digits must then count.
bool was_a_double(std::string_view text, double number) {
  const std::string digits = significant_digits(text);
  return digits.size() <= std::numeric_limits<double>::max_digits10 ||
         digits == significant_digits(fmt::format("{:.{}e}", number, digits.size() - 1));
}

std::optional<double> float_in(std::string_view text) {
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  const std::string_view size = text.substr(text.starts_with('-') ? 1 : 0);
  // Without a point or a signed exponent it may be a hexadecimal id.
  const bool is_marked = size.find_first_of(".+-") != std::string_view::npos;
  if (!is_marked || (!is_decimal_digit(size[0]) && size[0] != '.') || (size[0] == '0' && is_decimal_digit(size[1]))) {
    return std::nullopt;
  }
  const std::optional<double> number = parse_number<double>(text);
  return number && was_a_double(text, *number) ? number : std::nullopt;
}

/// "1,5" and "1,50" may as well be lists, so a comma counts as a point only in the shortest spelling.
std::optional<double> float_with_comma_in(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos || (text.ends_with('0') && !text.ends_with(",0"))) {
    return std::nullopt;
  }
  return float_in(std::string(text).replace(comma, 1, "."));
}

}  // namespace

Value cell_value(std::string_view cell, char delimiter) {
  const std::string_view text = trim(cell);
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (!digits.empty() && std::ranges::all_of(digits, is_decimal_digit)) {
    // printf rounds a tiny negative number to "-0".
    const bool is_number = text.size() == cell.size() && (digits.size() == 1 || digits.front() != '0');
    return is_number ? Value{Value::Kind::kExact, std::string(digits == "0" ? digits : text)} : Value::of_text(cell);
  }
  std::optional<double> number = float_in(text);
  if (!number && delimiter != ',') {
    number = float_with_comma_in(text);
  }
  // Its own spelling is kept, for the report.
  const bool is_plain = text.size() == cell.size() && text.find_first_of(",+") == std::string_view::npos;
  return !number    ? Value::of_text(cell)
         : is_plain ? Value{Value::Kind::kFloat, std::string(cell)}
                    : Value::of_float(*number);
}

}  // namespace samesink
