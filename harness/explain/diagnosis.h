#pragma once

#include <optional>

#include "harness/explain/evidence.h"

namespace samesink {

/// Names the cause of a finding and its usual remedy, or nothing where the evidence does not single one out.
[[nodiscard]] std::optional<Diagnosis> diagnose(const Evidence& evidence, const Spec& spec);

}  // namespace samesink
