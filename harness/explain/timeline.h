#pragma once

#include <vector>

#include "harness/explain/evidence.h"

namespace samesink {

/// Every attempt, with its events and output.
[[nodiscard]] std::vector<AttemptRecord> record_attempts(const Evidence& evidence, const Spec& spec);

}  // namespace samesink
