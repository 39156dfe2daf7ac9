#pragma once

#include "adapters/sinks/mysql/connection.h"
#include "adapters/sinks/sink.h"

namespace samesink::mysql {

/// Within the caller's transaction. Throws a Refusal.
void write_changes(Connection& connection, const TableChanges& changes);

}  // namespace samesink::mysql
