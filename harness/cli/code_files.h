#pragma once

#include "harness/explain/code_search.h"
#include "harness/machine/workspace/project.h"

namespace samesink {

/// The project's own small files that are named like code.
[[nodiscard]] CodeFiles read_code_files(const Project& project, const std::filesystem::path& folder);

}  // namespace samesink
