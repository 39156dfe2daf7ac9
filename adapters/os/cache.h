#pragma once

#include <filesystem>

namespace samesink {

/// Where `samesink fetch` puts things: samesink/ in the user's XDG cache. It may not exist yet.
[[nodiscard]] std::filesystem::path cache_folder();

}  // namespace samesink
