#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "adapters/sinks/delta_log.h"

namespace samesink {

/// The SELECT that gives the version's rows, and a digest of them that no file's name enters.
/// Copies the data files into `folder`, under names in which DuckDB can see no glob and no partition.
[[nodiscard]] std::pair<std::string, Digest> stage_delta_files(const DeltaVersion& version,
                                                               const std::filesystem::path& table,
                                                               const std::filesystem::path& folder);

}  // namespace samesink
