#include "adapters/sources/modes/mode.h"

namespace samesink {

/// The source's file is replaced by one that holds only the step's records.
Mode batch_mode() { return {.name = "batch", .file = file_in_project}; }

}  // namespace samesink
