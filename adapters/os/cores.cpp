#include "adapters/os/cores.h"

#include <sched.h>

#include <algorithm>
#include <sstream>
#include <string>

#include "adapters/os/files.h"

namespace samesink {

std::optional<std::size_t> cpu_quota(std::string_view membership, const std::filesystem::path& root) {
  std::optional<std::size_t> tightest;
  std::istringstream lines{std::string(membership)};
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    // A container sees its own group at the root, whatever path it is told.
    for (std::filesystem::path inner = std::filesystem::path(group).relative_path();; inner = inner.parent_path()) {
      const auto text_of = [&](const char* file) {
        return try_read_file(root / (controllers.empty() ? "" : "cpu") / inner / file).value_or("") + " ";
      };
      std::istringstream limit(controllers.empty() ? text_of("cpu.max")
                                                   : text_of("cpu.cfs_quota_us") + text_of("cpu.cfs_period_us"));
      if (long long quota = 0, period = 0; limit >> quota >> period && quota > 0 && period > 0) {
        tightest = std::min(tightest.value_or(SIZE_MAX), static_cast<std::size_t>((quota + period - 1) / period));
      }
      if (inner.empty()) {
        break;
      }
    }
  }
  return tightest;
}

std::size_t available_cores() {
  cpu_set_t cores;
  const std::size_t allowed = ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::min(allowed,
                  cpu_quota(try_read_file("/proc/self/cgroup").value_or(""), "/sys/fs/cgroup").value_or(allowed));
}

}  // namespace samesink
