#pragma once

#include <string>

#include "harness/explain/clues.h"

// What a run's transactions in the database that differs did to which table. A server's statements name their tables.
// Those of a database in a file cannot be seen, but the pages that they write can, and a page belongs to one table.

namespace samesink {

/// The table that the clean run fills in one transaction and loads the differing table from in a later one. Empty if
/// none was seen to be used so.
[[nodiscard]] std::string staging_table(const Clues& clues);

/// Whether such a table could be in use, even if it was not seen for certain.
[[nodiscard]] bool may_stage(const Clues& clues);

/// Whether the attempt's last transaction was seen to keep clear of the data that its earlier ones wrote.
[[nodiscard]] bool ends_apart_from_data(const Clues& clues, const Attempt& attempt);

}  // namespace samesink
