#include "adapters/sinks/postgres/account.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink::postgres {
namespace {

struct Account {
  uid_t user = 0;
  gid_t group = 0;
};

Account nobody() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwnam_r("nobody", &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) {
    throw UserError("PostgreSQL refuses to run as root, and there is no user \"nobody\"",
                    "run samesink as an ordinary user");
  }
  return {found->pw_uid, found->pw_gid};
}

void hand_over(const std::filesystem::path& path, Account account) {
  if (::lchown(path.c_str(), account.user, account.group) != 0) {
    throw_errno("cannot hand the PostgreSQL server its folder");
  }
}

// The rest runs in a forked child, with bare system calls: the C library's would try to reach the parent's threads.

bool become(Account account) {
  return ::prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 && ::syscall(SYS_setgroups, 0, nullptr) == 0 &&
         ::syscall(SYS_setgid, account.group) == 0 && ::syscall(SYS_setuid, account.user) == 0;
}

/// Makes it the only capability, and one that outlasts exec. False if we do not have it.
bool keep_only(unsigned capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  const std::uint32_t bit = 1U << capability;
  const std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{{{bit, bit, bit}}};
  return ::syscall(SYS_capset, &header, sets.data()) == 0 &&
         ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) == 0;
}

/// From now on only the working folder can be written. False where the kernel has no Landlock.
bool confine_writes() {
  constexpr std::uint64_t kEveryRight = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1U) - 1;
  constexpr std::uint64_t kWrites =
      kEveryRight & ~(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR);
  const landlock_ruleset_attr handled{.handled_access_fs = kWrites};
  const UniqueFd rules(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  const auto allow = [&](const char* path, std::uint64_t rights) {
    const UniqueFd place(::open(path, O_PATH | O_CLOEXEC));
    const landlock_path_beneath_attr rule{.allowed_access = rights, .parent_fd = place.get()};
    return ::syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
  };
  return rules.valid() && allow(".", kWrites) && allow("/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE) &&
         ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0;
}

/// COPY FROM 'file' has the server read the workspace, which is root's. A container usually grants only the capability
/// that would let it write there too.
void keep_right_to_read() {
  if (!keep_only(CAP_DAC_READ_SEARCH) && confine_writes()) {
    keep_only(CAP_DAC_OVERRIDE);
  }
}

}  // namespace

SpawnOptions as_servers_user(const std::filesystem::path& folder) {
  SpawnOptions options{.environment = {{"PATH", "/usr/bin:/bin"}, {"TZ", "UTC"}}, .directory = folder};
  if (::geteuid() != 0) {
    return options;
  }
  const Account account = nobody();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    hand_over(entry.path(), account);
  }
  hand_over(folder, account);
  options.changes_identity = true;
  options.before_exec = [account] {
    if (!become(account)) {
      return errno;
    }
    keep_right_to_read();
    return 0;
  };
  return options;
}

}  // namespace samesink::postgres
