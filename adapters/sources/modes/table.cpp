#include "adapters/sources/modes/mode.h"

namespace samesink {
namespace {

bool append_to_table(const SourceSpec& spec, Sink& sink, const std::vector<Fields>& rows) {
  return sink.append(spec.into_table, rows);
}

}  // namespace

/// The records become rows of a table in a sink. Their file is written too, for $SAMESINK_INPUT.
Mode table_mode() {
  return {.name = "table", .file = file_beside_project, .accumulates = true, .insert = append_to_table};
}

}  // namespace samesink
