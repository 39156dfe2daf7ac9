#pragma once

#include <optional>

namespace samesink {

/// Which two floats count as the same number.
class Tolerance {
 public:
  /// A `stated` one is the largest gap, relative to the larger number. With none, only what another order of
  /// additions could have caused is forgiven.
  explicit Tolerance(std::optional<double> stated) : stated_(stated) {}

  /// Wider than the default: what a very long sum, or one in single precision, could have caused.
  [[nodiscard]] static Tolerance for_drift();

  [[nodiscard]] bool allows(double a, double b) const;

  /// No number that it allows beside `value` is further away, rounding included.
  [[nodiscard]] double reach(double value) const;

 private:
  std::optional<double> stated_;
  bool drifts_ = false;
};

/// The largest relative gap that is called drift.
inline constexpr double kLargestDrift = 1e-6;

[[nodiscard]] double relative_gap(double a, double b);

}  // namespace samesink
