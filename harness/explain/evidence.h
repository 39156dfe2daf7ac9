#pragma once

#include <vector>

#include "harness/trial/moves.h"
#include "reports/report.h"

namespace samesink {

/// What was seen in the real run that confirmed a finding.
struct Evidence {
  Scenario scenario;
  std::vector<Difference> differences;
  std::vector<AttemptLog> attempts;
  /// Of the clean run of the same records.
  std::vector<AttemptLog> clean_attempts;
  std::vector<TableCount> clean_tables;
  /// The step that a fault struck gives the right result when it is simply run twice.
  bool survives_rerun = false;
  /// It has been shrunk, so each of its faults is needed.
  bool is_minimal = false;
};

/// The fields of one of a scenario's records.
[[nodiscard]] Fields fields_of(const Spec& spec, const Dataset& data, RecordId id);

/// The effects that the clean run made after the point at which `struck` was hit, leaving out a database's own.
/// Empty if that cannot be told.
[[nodiscard]] std::vector<Effect> effects_prevented(const Evidence& evidence, const AttemptLog& struck);

}  // namespace samesink
