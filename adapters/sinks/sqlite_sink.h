#pragma once

#include "adapters/sinks/sink.h"

namespace samesink {

/// A `sqlite` sink, also for another type that keeps part of itself in such a file.
[[nodiscard]] std::unique_ptr<SinkType> sqlite_sink_for(SinkSpec spec);

}  // namespace samesink
