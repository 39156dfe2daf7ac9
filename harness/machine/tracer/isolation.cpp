#include "harness/machine/tracer/isolation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/landlock.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "adapters/base/error.h"
#include "adapters/os/subprocess.h"
#include "adapters/os/unique_fd.h"

namespace samesink {
namespace {

bool write_setting(const char* path, const std::string& value) {
  const UniqueFd file(::open(path, O_WRONLY | O_CLOEXEC));
  return ::write(file.get(), value.data(), value.size()) >= 0;
}

bool bind(const std::pair<std::string, std::string>& paths) {
  return ::mount(paths.first.c_str(), paths.second.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0;
}

}  // namespace

ChildStep mount_workspace(const Layout& layout) {
  std::vector<std::pair<std::string, std::string>> binds;
  binds.reserve(layout.shared.size() + 1);
  for (const std::string& folder : layout.shared) {
    binds.emplace_back(fmt::format("{}/{}", layout.project, folder), fmt::format("{}/{}", layout.work(), folder));
  }
  binds.emplace_back(layout.work(), layout.project);
  return [binds, users = fmt::format("{0} {0} 1", ::geteuid()), groups = fmt::format("{0} {0} 1", ::getegid()),
          deny = std::string("deny")] {
    const bool mounted = ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", deny) &&
                         write_setting("/proc/self/uid_map", users) && write_setting("/proc/self/gid_map", groups) &&
                         ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                         std::ranges::all_of(binds, bind) && ::chdir(binds.back().second.c_str()) == 0;
    return mounted ? 0 : errno;
  };
}

void require_mounts(const Layout& layout) {
  try {
    std::ignore =
        run_program({.argv = {"/bin/sh", "-c", ":"}, .before_exec = mount_workspace(layout), .changes_identity = true});
  } catch (const std::system_error& error) {
    throw UserError(
        fmt::format("workspace.mount needs user namespaces, which are refused here ({})", error.code().message()),
        "in Docker add --security-opt seccomp=unconfined --security-opt apparmor=unconfined;\n"
        "on Ubuntu run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0");
  }
}

ChildStep confine_writes(const Layout& layout) {
  constexpr std::uint64_t kRefer = 1U << 13U;
  constexpr std::uint64_t kTruncate = 1U << 14U;
  const long version = ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  const std::uint64_t file_writes = LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= 3 ? kTruncate : 0);
  const std::uint64_t writes = file_writes | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                               LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM |
                               LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                               (version >= 2 ? kRefer : 0);
  std::vector<std::string> allowed = layout.writable;
  allowed.insert(allowed.end(), {layout.root, "/dev/null", "/dev/zero", "/dev/full", "/dev/tty"});
  return [=] {
    const landlock_ruleset_attr handled{.handled_access_fs = writes};
    const UniqueFd rules(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
    for (const std::string& path : allowed) {
      const UniqueFd place(::open(path.c_str(), O_PATH | O_CLOEXEC));
      struct stat status{};
      ::fstat(place.get(), &status);
      const landlock_path_beneath_attr rule{S_ISDIR(status.st_mode) ? writes : file_writes, place.get()};
      ::syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    }
    const bool confined = !rules.valid() || (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                                             ::syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0);
    return confined ? 0 : errno;
  };
}

}  // namespace samesink
