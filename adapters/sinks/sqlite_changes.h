#pragma once

#include "adapters/sinks/sink.h"
#include "adapters/sinks/sqlite_database.h"

namespace samesink {

/// Call it inside a transaction. Throws SqliteError.
void write_changes(SqliteDatabase& database, const TableChanges& changes);

}  // namespace samesink
