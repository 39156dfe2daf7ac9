#pragma once

#include <vector>

#include "harness/engine/confirm.h"
#include "reports/report.h"

namespace samesink {

/// The fields of one of a scenario's records.
[[nodiscard]] Fields fields_of(const Spec& spec, const Dataset& data, RecordId id);

/// The clean run's attempt at the same delivery. Null if it had no such delivery.
[[nodiscard]] const Attempt* clean_counterpart(const Evidence& evidence, const Attempt& attempt);

/// The effects that the clean run made after the point at which `struck` was hit, leaving out a database's own.
/// Empty if that cannot be told.
[[nodiscard]] std::vector<Effect> effects_prevented(const Evidence& evidence, const Attempt& struck);

}  // namespace samesink
