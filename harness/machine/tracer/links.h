#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

namespace samesink {

/// Nothing if `path` is not a link.
[[nodiscard]] std::optional<std::string> read_link(const std::string& path);

/// Of a link itself, not of what it leads to. Nothing if `path` is not there.
[[nodiscard]] std::optional<struct stat> link_status(const std::string& path);

}  // namespace samesink
