#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "adapters/os/subprocess.h"

namespace samesink {

/// SAMESINK_DUCKDB, or else `duckdb` on PATH or in samesink's cache. Throws a UserError that says how to get it.
[[nodiscard]] std::filesystem::path find_duckdb();

/// Runs `script` in `folder`, up to its first error: on one thread, in UTC, and with nothing downloaded.
/// `database` is a file there, or empty for none.
[[nodiscard]] ProgramResult run_duckdb_script(std::string_view script, const std::filesystem::path& folder,
                                              const std::string& database = {});

}  // namespace samesink
