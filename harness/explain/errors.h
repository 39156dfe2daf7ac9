#pragma once

#include "adapters/base/error.h"
#include "harness/engine/clean_run.h"

namespace samesink {

/// The error for a fault-free command that fails: what it printed, and the spec line for whatever the guard refused.
[[nodiscard]] UserError explain_failure(const CommandFails& failure, const Spec& spec);

/// A refusal in words, with the spec line that would allow it.
[[nodiscard]] Note explain_refusal(const Refusal& refusal, const Spec& spec);

}  // namespace samesink
