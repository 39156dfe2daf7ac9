#pragma once

#include <string>

#include "harness/spec/spec.h"
#include "harness/trial/policy.h"
#include "reports/report.h"

namespace samesink {

/// "exit 1", "timed out after 60s".
[[nodiscard]] std::string describe_ending(const Ending& ending, const PipelineSpec& pipeline);

/// The error for a fault-free command that fails: what it printed, and the spec line for whatever the guard refused.
[[nodiscard]] UserError failure_of(const std::string& what, const Command& command, const Performance& performance,
                                   const Spec& spec);

/// Why runs cannot be traced here, and how to allow it.
[[nodiscard]] Note forbidden_tracing();

/// A refusal in words, with the spec line that would allow it.
[[nodiscard]] Note explain_refusal(const Refusal& refusal, const Spec& spec);

}  // namespace samesink
