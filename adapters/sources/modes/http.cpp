#include "adapters/sources/modes/mode.h"

namespace samesink {

/// The records are webhooks. Their file is written too, for $SAMESINK_INPUT.
Mode http_mode() { return {.name = "http", .file = file_beside_project, .accumulates = true, .posts = true}; }

}  // namespace samesink
