#pragma once

#include <filesystem>

#include "harness/search/options.h"
#include "reports/report.h"

namespace samesink {

/// Makes the whole check of the spec at `where`. Never throws: whatever stops it is the report's error.
[[nodiscard]] Report check(const std::filesystem::path& where, CheckOptions options);

}  // namespace samesink
