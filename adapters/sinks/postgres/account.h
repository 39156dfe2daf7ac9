#pragma once

#include <filesystem>

#include "adapters/os/spawn.h"

namespace samesink::postgres {

/// How to start one of the server's programs in `folder`. They refuse to run as root, so under root this hands the
/// folder and all in it to the user "nobody", who may then read what root can, but not write it.
[[nodiscard]] SpawnOptions as_servers_user(const std::filesystem::path& folder);

}  // namespace samesink::postgres
