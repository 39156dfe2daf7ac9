#pragma once

#include "harness/cli/init/watch.h"

namespace samesink {

/// Sorts the files that a run left into the draft's sinks and what is not compared. It makes further runs.
void guess_outputs(const Watch& watch, Draft& draft);

/// Finds the keys, the tables of bookkeeping, and the columns that differ a second later. `single` is the draft's
/// machine.
void refine_sinks(SingleMachine& single, Draft& draft);

}  // namespace samesink
