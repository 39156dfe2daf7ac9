#pragma once

#include "harness/cli/init/watch.h"

namespace samesink {

/// Sorts the files that a run left into the draft's sinks and what is not compared. It makes further runs.
void guess_outputs(const Watch& watch, Draft& draft);

}  // namespace samesink
