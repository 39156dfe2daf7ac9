#include "adapters/sources/modes/mode.h"

namespace samesink {

Mode stdin_mode() { return {.name = "stdin", .file = file_beside_project, .on_standard_input = true}; }

}  // namespace samesink
