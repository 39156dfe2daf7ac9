#pragma once

#include <chrono>

#include "adapters/os/subprocess.h"
#include "harness/machine/tracer/tracer.h"

namespace samesink {

/// As `run_program`, but traced, so that its connections to a sink's `address` reach that sink. Nothing else is held or
/// refused.
[[nodiscard]] ProgramResult run_redirected(Surroundings& around, SpawnOptions options,
                                           std::chrono::milliseconds timeout);

}  // namespace samesink
