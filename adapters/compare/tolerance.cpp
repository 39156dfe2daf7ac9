// The error of a sum follows the size of its terms, which a sink does not show. Where they do not cancel, it stays in
// the result's last three digits. Where they do, it may be as large as the result, and it is known by its traces: it
// is tiny, and it fills all the digits of a double, which a value that somebody recorded does not.

#include "adapters/compare/tolerance.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace samesink {
namespace {

/// Twice the usual error of a million additions. A millisecond in a time since 1970 is six times as much.
constexpr double kLastDigits = 1e-13;
/// What terms of up to a billion leave when they cancel. Less than a microsecond.
constexpr double kLargestResidue = 5e-7;
constexpr int kMostRecordedDigits = 12;
constexpr int kSinglePrecisionDigits = 9;
/// Up to here whole numbers add up without error.
constexpr double kLargestWhole = 0x1p53;

/// How many significant digits it takes to write.
int digits_of(double number) {
  std::array<char, 32> text{};
  char* end = std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific).ptr;
  return static_cast<int>(
      std::count_if(text.begin(), std::find(text.begin(), end, 'e'), [](char c) { return c >= '0' && c <= '9'; }));
}

bool is_whole(double number) { return number == std::trunc(number) && std::abs(number) < kLargestWhole; }

/// Whether it could be all that is left of terms that add up to zero.
bool is_residue_of_zero(double number) {
  constexpr int kFewestPrintedDigits = 6;  // As awk and printf("%g") give.
  constexpr int kMostBitsLeft = 32;
  constexpr int kBitsAgainstChance = 12;
  const double size = std::abs(number);
  const int digits = digits_of(size);
  if (size > 1e-20 && size < 1e-15) {
    return digits >= kFewestPrintedDigits - 1;  // Also once it has been divided by a count.
  }
  // Only the terms' last few bits are left, so it is a small multiple of a power of two, as far as it was printed.
  const int bits = std::min(kMostBitsLeft, static_cast<int>(digits * std::log2(10)) - kBitsAgainstChance);
  int exponent = 0;
  const double multiple = std::ldexp(std::frexp(size, &exponent), bits);
  return size == 0 || (size > 1e-20 && bits > 0 &&
                       std::abs(multiple - std::round(multiple)) <= multiple * 5 * std::pow(10, -digits));
}

/// Whether both are the same amount of money, or the like, but for digits far below its last one.
bool round_alike(double a, double b) {
  constexpr double kStrayShare = 1e-4;  // Of the last place.
  return std::ranges::any_of(std::array{1e2, 1e4}, [&](double scale) {
    const double units = std::round(a * scale);
    return units != 0 && std::abs(a * scale - units) <= kStrayShare && std::abs(b * scale - units) <= kStrayShare;
  });
}

bool order_explains(double a, double b) {
  constexpr double kAfterCancelling = 1e-9;
  if (is_whole(a) && is_whole(b)) {
    return a == b;
  }
  if (relative_gap(a, b) <= kLastDigits) {
    return true;
  }
  if (std::abs(a - b) > kLargestResidue) {
    return false;
  }
  if (std::abs(a) <= kLargestResidue && is_residue_of_zero(a) && is_residue_of_zero(b)) {
    return true;
  }
  return (relative_gap(a, b) <= kAfterCancelling || round_alike(a, b)) &&
         std::max(digits_of(a), digits_of(b)) > kMostRecordedDigits;
}

/// A second in a time since 1970, or a cent in millions, is a small share too, but is no drift.
bool is_drift(double a, double b) {
  constexpr double kBelowAnyUnit = 1e-4;
  constexpr double kLongSum = 1e-11;
  const auto is_single = [](double number) {
    return static_cast<float>(number) == number || digits_of(number) < kSinglePrecisionDigits;
  };
  return relative_gap(a, b) <= kLargestDrift &&
         (std::abs(a - b) <= kBelowAnyUnit || (is_single(a) && is_single(b)) ||
          (relative_gap(a, b) <= kLongSum && std::max(digits_of(a), digits_of(b)) > kMostRecordedDigits + 2));
}

}  // namespace

double relative_gap(double a, double b) { return a == b ? 0 : std::abs(a - b) / std::max(std::abs(a), std::abs(b)); }

Tolerance Tolerance::for_drift() {
  Tolerance tolerance(std::nullopt);
  tolerance.drifts_ = true;
  return tolerance;
}

bool Tolerance::allows(double a, double b) const {
  if (stated_) {
    return relative_gap(a, b) <= *stated_;
  }
  return order_explains(a, b) || (drifts_ && is_drift(a, b));
}

double Tolerance::reach(double value) const {
  const double share = stated_.value_or(drifts_ ? kLargestDrift : kLastDigits);
  return 2 * (std::abs(value) * share / (1 - share) + (stated_ ? 0 : kLargestResidue));
}

}  // namespace samesink
