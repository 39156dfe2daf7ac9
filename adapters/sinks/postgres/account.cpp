#include "adapters/sinks/postgres/account.h"

#include <pwd.h>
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

/// Bare system calls: the C library's would try to reach threads that a forked child does not have.
bool become(Account account) {
  return ::syscall(SYS_setgroups, 0, nullptr) == 0 && ::syscall(SYS_setgid, account.group) == 0 &&
         ::syscall(SYS_setuid, account.user) == 0;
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
  options.before_exec = [account] { return become(account) ? 0 : errno; };
  return options;
}

}  // namespace samesink::postgres
