#pragma once

#include "adapters/sinks/sink.h"

namespace samesink {

/// A `files` sink, also for another type to read a folder with.
[[nodiscard]] std::unique_ptr<SinkType> files_sink_for(SinkSpec spec, bool by_name);

}  // namespace samesink
