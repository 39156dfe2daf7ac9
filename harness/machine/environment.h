#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "harness/machine/tracer/paths.h"
#include "harness/spec/spec.h"

namespace samesink {

/// The caller's environment, cleared of what could lead to the caller's own stores, with the spec's and the sinks'.
[[nodiscard]] Environment pipeline_environment(const Spec& spec, const Layout& layout,
                                               const std::vector<std::unique_ptr<Sink>>& sinks);

/// Puts the clock a day ahead, with libfaketime.
void shift_clock(Environment& environment);

/// Why that would not work for a pipeline that executes `programs`; empty if it would.
[[nodiscard]] std::string why_clock_cannot_shift(const std::set<std::string>& programs);

}  // namespace samesink
