#include "harness/machine/tracer/syscalls.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <string_view>

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink {
namespace {

using enum Family;
constexpr Sight kGuard = Sight::kGuard;
constexpr Sight kEffects = Sight::kEffects;
constexpr Sight kLooks = Sight::kLooks;

constexpr Operand kPath{.path = 0};
constexpr Operand kAt{.fd = 0, .path = 1};
constexpr Operand kFd{.fd = 0};

constexpr auto kSyscalls = std::to_array<Syscall>({
    {"open", kOpen, kGuard, kPath, {}, 1},
    {"openat", kOpen, kGuard, kAt, {}, 2},
    {"openat2", kOpenHow, kGuard, kAt, {}, 2},
    {"creat", kCreat, kGuard, kPath},
    {"mkdir", kMake, kGuard, kPath, {}, kNone, kNone, false},
    {"mkdirat", kMake, kGuard, kAt, {}, kNone, kNone, false},
    {"mknod", kMake, kGuard, kPath, {}, kNone, kNone, false},
    {"mknodat", kMake, kGuard, kAt, {}, kNone, kNone, false},
    {"unlink", kRemove, kGuard, kPath, {}, kNone, kNone, false},
    {"unlinkat", kRemove, kGuard, kAt, {}, kNone, kNone, false},
    {"rmdir", kRemove, kGuard, kPath, {}, kNone, kNone, false},
    {"rename", kRename, kGuard, kPath, {.path = 1}, kNone, kNone, false},
    {"renameat", kRename, kGuard, kAt, {2, 3}, kNone, kNone, false},
    {"renameat2", kRename, kGuard, kAt, {2, 3}, 4, kNone, false},
    {"link", kLink, kGuard, kPath, {.path = 1}, kNone, kNone, false},
    {"linkat", kLink, kGuard, kAt, {2, 3}, 4, kNone, false},
    {"symlink", kSymlink, kGuard, {.path = 1}, {}, kNone, kNone, false},
    {"symlinkat", kSymlink, kGuard, {1, 2}, {}, kNone, kNone, false},
    {"truncate", kTruncate, kGuard, kPath},
    {"ftruncate", kTruncate, kEffects, kFd},
    {"fallocate", kAllocate, kEffects, kFd},
    {"chmod", kChmod, kGuard, kPath},
    {"fchmod", kChmod, kGuard, kFd},
    {"fchmodat", kChmod, kGuard, kAt},
    {"fchmodat2", kChmod, kGuard, kAt, {}, 3},
    {"utime", kTouch, kGuard, kPath},
    {"utimes", kTouch, kGuard, kPath},
    {"futimesat", kTouch, kGuard, kAt},
    {"utimensat", kTouch, kGuard, kAt, {}, 3},
    {"chown", kAttribute, kGuard, kPath},
    {"lchown", kAttribute, kGuard, kPath, {}, kNone, kNone, false},
    {"fchown", kAttribute, kGuard, kFd},
    {"fchownat", kAttribute, kGuard, kAt, {}, 4},
    {"setxattr", kAttribute, kGuard, kPath},
    {"lsetxattr", kAttribute, kGuard, kPath, {}, kNone, kNone, false},
    {"fsetxattr", kAttribute, kGuard, kFd},
    {"removexattr", kAttribute, kGuard, kPath},
    {"lremovexattr", kAttribute, kGuard, kPath, {}, kNone, kNone, false},
    {"fremovexattr", kAttribute, kGuard, kFd},
    {"write", kWrite, kEffects, kFd},
    {"pwrite64", kWrite, kEffects, kFd, {}, kNone, 3},
    {"writev", kWriteVector, kEffects, kFd},
    {"pwritev", kWriteVector, kEffects, kFd, {}, kNone, 3},
    {"pwritev2", kWriteVector, kEffects, kFd, {}, 5, 3},
    {"sendfile", kCopy, kEffects, kFd, {.fd = 1}, 3},
    {"copy_file_range", kCopy, kEffects, {.fd = 2}, kFd, 4, 3},
    {"splice", kCopy, kEffects, {.fd = 2}, kFd, 4, 3},
    {"fsync", kSync, kEffects, kFd},
    {"fdatasync", kSync, kEffects, kFd},
    {"sync", kSyncAll, kEffects},
    {"syncfs", kSyncAll, kEffects},
    {"mmap", kMap, kEffects, {.fd = 4}},
    {"flock", kFlock, kLooks, kFd},
    {"fcntl", kFcntl, kLooks, kFd},
    {"stat", kStat, kLooks, kPath},
    {"lstat", kStat, kLooks, kPath, {}, kNone, kNone, false},
    {"newfstatat", kStat, kLooks, kAt, {}, 3},
    {"statx", kStat, kLooks, kAt, {}, 2},
    {"access", kStat, kLooks, kPath},
    {"faccessat", kStat, kLooks, kAt},
    {"faccessat2", kStat, kLooks, kAt, {}, 3},
    {"readlink", kStat, kLooks, kPath, {}, kNone, kNone, false},
    {"readlinkat", kStat, kLooks, kAt, {}, kNone, kNone, false},
    {"read", kRead, kLooks, kFd},
    {"pread64", kRead, kLooks, kFd},
    {"readv", kRead, kLooks, kFd},
    {"preadv", kRead, kLooks, kFd},
    {"preadv2", kRead, kLooks, kFd},
    {"getdents64", kList, kLooks, kFd},
    {"nanosleep", kSleep, kLooks},
    {"clock_nanosleep", kSleep, kLooks},
    {"select", kSleep, kLooks, {}, {}, 0},
    {"pselect6", kSleep, kLooks, {}, {}, 0},
    {"connect", kConnect, kGuard, kFd},
    {"bind", kBind, kGuard, kFd},
    {"sendto", kSendTo, kGuard, kFd},
    {"sendmsg", kSendMessage, kGuard, kFd},
    {"sendmmsg", kSendMessage, kGuard, kFd},
});

// Later calls, such as setxattrat, could change files unseen. A program falls back from them as on an older kernel.
constexpr int kFirstUnreviewed = 454;
constexpr int kMostNumbers = 512;

/// Negative for a call that this architecture lacks.
int number_of(std::string_view name) {
  constexpr int kFchmodat2 = 452;  // The same on every architecture, and newer than some libseccomps.
  return name == "fchmodat2" ? kFchmodat2 : seccomp_syscall_resolve_name(std::string(name).c_str());
}

using Condition = std::vector<scmp_arg_cmp>;

scmp_arg_cmp masked(int argument, std::uint64_t mask, std::uint64_t value) {
  return {static_cast<unsigned>(argument), SCMP_CMP_MASKED_EQ, mask, value};
}

/// The call stops if any of these holds.
std::vector<Condition> conditions_of(const Syscall& call, Sight sight) {
  constexpr std::uint64_t kInteger = 0xFFFFFFFF;
  std::vector<Condition> conditions;
  if (call.family == kOpen && sight != kLooks) {
    for (const int flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC}) {
      conditions.push_back({masked(call.flags, flag, flag)});
    }
  } else if (call.family == kFcntl) {
    for (const int command : {F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW}) {
      conditions.push_back({masked(1, kInteger, command)});
    }
  } else if (call.family == kMap) {
    conditions.push_back({masked(2, PROT_WRITE, PROT_WRITE), masked(3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED)});
  } else if (call.family == kStat && call.flags != kNone) {
    conditions.push_back({masked(call.flags, AT_EMPTY_PATH, 0)});
  } else if (call.family == kSleep && call.flags != kNone) {
    conditions.push_back({masked(call.flags, kInteger, 0)});
  } else if (call.family == kSendTo && sight == kGuard) {
    conditions.push_back({{4, SCMP_CMP_NE, 0, 0}});
  } else {
    conditions.emplace_back();
  }
  return conditions;
}

std::vector<sock_filter> compile(Sight sight) {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  const auto add_numbered = [&](std::uint32_t action, int number, const Condition& condition = {}) {
    require(seccomp_rule_add_array(filter.get(), action, number, condition.size(), condition.data()) == 0,
            "libseccomp takes the rule");
  };
  const auto add = [&](std::uint32_t action, const char* name, const Condition& condition = {}) {
    if (const int number = number_of(name); number >= 0) {
      add_numbered(action, number, condition);
    }
  };
  for (const Syscall& call : kSyscalls) {
    if (call.sight <= sight) {
      for (const Condition& condition : conditions_of(call, sight)) {
        add(SCMP_ACT_TRACE(0), call.name, condition);
      }
    } else if (call.family == kSync || call.family == kSyncAll) {
      add(SCMP_ACT_ERRNO(0), call.name);
    }
  }
  // A process that is not dumpable hides its memory and descriptors from an unprivileged tracer.
  add(SCMP_ACT_ERRNO(0), "prctl", {masked(0, 0xFFFFFFFF, PR_SET_DUMPABLE), masked(1, 0xFFFFFFFF, 0)});
  // The default ends only the thread that makes a 32-bit call, and may leave the rest waiting for it.
  seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
  add(SCMP_ACT_ERRNO(ENOSYS), "io_uring_setup");
  add(SCMP_ACT_ERRNO(ENOSYS), "io_setup");
  for (int number = kFirstUnreviewed; number < kMostNumbers; ++number) {
    add_numbered(SCMP_ACT_ERRNO(ENOSYS), number);
  }
  for (const std::uint64_t request : {std::uint64_t{FICLONE}, std::uint64_t{FICLONERANGE}}) {
    add(SCMP_ACT_ERRNO(EOPNOTSUPP), "ioctl", {masked(1, 0xFFFFFFFF, request)});
  }
  const UniqueFd file = memory_file();
  require(seccomp_export_bpf(filter.get(), file.get()) == 0, "libseccomp compiles the filter");
  const std::string bytes = read_at(file.get(), 0, size_of(file.get()));
  std::vector<sock_filter> program(bytes.size() / sizeof(sock_filter));
  std::memcpy(program.data(), bytes.data(), bytes.size());
  return program;
}

}  // namespace

const Syscall* syscall_numbered(long number) {
  static const auto by_number = [] {
    std::array<const Syscall*, kMostNumbers> table{};
    for (const Syscall& call : kSyscalls) {
      if (const int own = number_of(call.name); own >= 0) {
        table.at(own) = &call;
      }
    }
    return table;
  }();
  return number >= 0 && number < kMostNumbers ? by_number.at(number) : nullptr;
}

const std::vector<sock_filter>& filter_for(Sight sight) {
  static const std::array filters = {compile(kGuard), compile(kEffects), compile(kLooks)};
  return filters.at(static_cast<std::size_t>(sight));
}

}  // namespace samesink
