#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// A place in the list of faults/registry.cpp, which is the order of reports.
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
  kRebalance,
  kBlackout,
  kStraggler,
  kLateApply,
  kPause,
  kSlowCommit,
  kRotate,
  kTrickle,
  kRewind,
  kAbandon,
  kPartialFailure,
};

[[nodiscard]] std::string name_of(Fault fault);
[[nodiscard]] std::vector<std::string> names_of(const std::vector<Fault>& faults);
[[nodiscard]] std::optional<Fault> fault_named(std::string_view name);

[[nodiscard]] std::vector<Fault> all_faults();
[[nodiscard]] std::vector<Fault> default_faults();

/// Happens at a point of a run, as opposed to changing what is delivered or run.
[[nodiscard]] bool strikes_at_point(Fault fault);

/// Its trials cannot be made unless runs are traced.
[[nodiscard]] bool needs_tracing(Fault fault);

/// Two runs at once.
[[nodiscard]] bool is_race(Fault fault);
/// Its attempt is the step's last, however it ends.
[[nodiscard]] bool ends_step(Fault fault);

/// Makes the next step's delivery early.
[[nodiscard]] bool brings_next_delivery(Fault fault);

}  // namespace samesink
