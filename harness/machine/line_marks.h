#pragma once

#include "adapters/os/spawn.h"
#include "harness/machine/tracer/paths.h"

namespace samesink {

/// Makes the Python interpreters of a run with this environment look at a `kLineMark` before each line of the project.
void add_line_marks(const Layout& layout, Environment& environment);

}  // namespace samesink
