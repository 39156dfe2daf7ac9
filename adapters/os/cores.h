#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

namespace samesink {

/// The cores that this process may run on, or fewer if its cgroup has a quota.
[[nodiscard]] std::size_t available_cores();

/// The tightest CPU quota, in whole cores, of the groups that /proc/self/cgroup lists as `membership` and of those
/// above them. `root` is where cgroups are mounted.
[[nodiscard]] std::optional<std::size_t> cpu_quota(std::string_view membership, const std::filesystem::path& root);

}  // namespace samesink
