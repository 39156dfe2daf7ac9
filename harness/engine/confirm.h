#pragma once

#include <optional>

#include "harness/engine/results.h"

namespace samesink {

/// What was seen in the real run that confirmed a finding.
struct Evidence {
  Scenario scenario;
  std::vector<Difference> differences;
  std::vector<Attempt> attempts;
  /// Of the clean run of the same records.
  std::vector<Attempt> clean_attempts;
  std::vector<TableCount> clean_tables;
  /// The step that a fault struck gives the right result when it is simply run twice.
  bool survives_rerun = false;
  /// It has been shrunk to the end, so each of its faults is needed.
  bool is_minimal = false;
  /// Of one more run, with line marks, if the machine can make them. They change a run, so it proves nothing.
  std::vector<Attempt> marked_attempts;
};

struct Confirmation {
  /// Of the run that showed the failure. Nothing if none did.
  std::optional<Evidence> evidence;
  FailureKind kind;
  std::size_t tries = 0;
  std::size_t reproduced = 0;
  /// How clean runs of its records differ. If they do, it proves nothing.
  Differences instability;
};

/// Runs `scenario` from the start with no reduction, between two such clean runs. One that passes at first is tried a
/// few more times, for its rate.
[[nodiscard]] Confirmation confirm(Player& player, const Scenario& scenario, const Spec& spec);

}  // namespace samesink
