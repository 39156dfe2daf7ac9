#pragma once

#include "harness/cli/init/draft.h"
#include "harness/cli/single_machine.h"

namespace samesink {

/// Finds the keys, the tables of bookkeeping, and the columns that differ a second later. `single` is the draft's
/// machine.
void refine_sinks(SingleMachine& single, Draft& draft);

}  // namespace samesink
