#include "adapters/sources/messages.h"
#include "adapters/sources/modes/mode.h"

namespace samesink {
namespace {

bool append_to_table(const SourceSpec& spec, const SinkType& type, Sink& sink, const Input& input,
                     const std::vector<Record>& records) {
  if (type.traits().broker) {
    sink.publish(spec.into_table, messages_of(spec, input, records));
    return true;
  }
  return sink.append(spec.into_table, fields_of(spec, input, records));
}

}  // namespace

/// The records become rows of a table in a sink, or messages in its topic. Their file is written too, for
/// $SAMESINK_INPUT.
Mode table_mode() {
  return {.name = "table", .file = file_beside_project, .accumulates = true, .insert = append_to_table};
}

}  // namespace samesink
