#include "adapters/sources/modes/mode.h"

namespace samesink {

/// The source's file gains the step's records, as a log or a partition does.
Mode log_mode() { return {.name = "log", .file = file_in_project, .accumulates = true, .grows = true}; }

}  // namespace samesink
