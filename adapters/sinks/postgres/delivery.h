#pragma once

#include "adapters/sinks/postgres/connection.h"
#include "adapters/sinks/sink.h"

namespace samesink::postgres {

/// As `Sink::change`. With `stays_open`, the caller commits.
[[nodiscard]] bool change_rows(Connection& connection, const TableChanges& changes);

}  // namespace samesink::postgres
