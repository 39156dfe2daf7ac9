#pragma once

#include <vector>

#include "adapters/sinks/sink.h"
#include "adapters/sources/source.h"

namespace samesink {

/// Each record on its own, as a topic or a webhook carries it. A line or an element keeps its own text, and a row of a
/// CSV or Parquet file becomes a JSON object. Several key columns are joined by "|".
[[nodiscard]] std::vector<Message> messages_of(const SourceSpec& spec, const Input& input,
                                               const std::vector<Record>& records);

}  // namespace samesink
