#pragma once

#include <memory>
#include <vector>

#include "harness/machine/tracer/paths.h"
#include "harness/spec/spec.h"

namespace samesink {

/// The caller's environment, cleared of what could lead to the caller's own stores, with the spec's and the sinks'.
[[nodiscard]] Environment pipeline_environment(const Spec& spec, const Layout& layout,
                                               const std::vector<std::unique_ptr<Sink>>& sinks);

}  // namespace samesink
