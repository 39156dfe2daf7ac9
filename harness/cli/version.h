#pragma once

#include <string>

namespace samesink {

[[nodiscard]] std::string version();

/// Of the sources that this program was built from, since a version number covers many builds.
[[nodiscard]] const char* source_digest();

}  // namespace samesink
