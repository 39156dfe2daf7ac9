#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// In the order of reports. Those up to kCombined are on by default.
enum class Fault {
  kRerun,
  kReplay,
  kDuplicate,
  kReorder,
  kLate,
  kKill,
  kConcurrent,
  kLostAck,
  kOutage,
  kArrive,
  kCombined,
  kRebatch,
  kOverlap,
  kTerminate,
  kHttpError,
  kEvict,
  kPowerLoss,
  kClock,
};

inline constexpr std::array<std::string_view, 18> kFaultNames = {
    "rerun",  "replay",   "duplicate", "reorder", "late",      "kill",       "concurrent", "lost-ack",   "outage",
    "arrive", "combined", "rebatch",   "overlap", "terminate", "http-error", "evict",      "power-loss", "clock"};

[[nodiscard]] std::string name_of(Fault fault);
[[nodiscard]] std::vector<std::string> names_of(const std::vector<Fault>& faults);
[[nodiscard]] std::optional<Fault> fault_named(std::string_view name);

[[nodiscard]] std::vector<Fault> all_faults();
[[nodiscard]] std::vector<Fault> default_faults();

/// Happens at a point of a run, as opposed to changing what is delivered or run.
[[nodiscard]] bool strikes_at_point(Fault fault);

/// Two runs at once.
[[nodiscard]] constexpr bool is_race(Fault fault) { return fault == Fault::kConcurrent || fault == Fault::kOverlap; }

/// Its points include locks and looks.
[[nodiscard]] constexpr bool stops_at_looks(Fault fault) { return is_race(fault) || fault == Fault::kArrive; }

/// Makes the next step's delivery early.
[[nodiscard]] constexpr bool brings_next_delivery(Fault fault) {
  return fault == Fault::kOverlap || fault == Fault::kArrive;
}

}  // namespace samesink
