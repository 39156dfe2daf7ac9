#include "harness/machine/tracer/syscalls.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <memory>
#include <string_view>

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink {
namespace {

using enum Family;

constexpr Operand kPath{.path = 0};
constexpr Operand kAt{.fd = 0, .path = 1};
constexpr Operand kFd{.fd = 0};

constexpr auto kSyscalls = std::to_array<Syscall>({
    {"open", kOpen, kPath, {}, 1},
    {"openat", kOpen, kAt, {}, 2},
    {"openat2", kOpenHow, kAt, {}, 2},
    {"creat", kCreat, kPath},
    {"mkdir", kMake, kPath, {}, kNone, kNone, false},
    {"mkdirat", kMake, kAt, {}, kNone, kNone, false},
    {"mknod", kMake, kPath, {}, kNone, kNone, false},
    {"mknodat", kMake, kAt, {}, kNone, kNone, false},
    {"unlink", kRemove, kPath, {}, kNone, kNone, false},
    {"unlinkat", kRemove, kAt, {}, kNone, kNone, false},
    {"rmdir", kRemove, kPath, {}, kNone, kNone, false},
    {"rename", kRename, kPath, {.path = 1}, kNone, kNone, false},
    {"renameat", kRename, kAt, {2, 3}, kNone, kNone, false},
    {"renameat2", kRename, kAt, {2, 3}, 4, kNone, false},
    {"link", kLink, kPath, {.path = 1}, kNone, kNone, false},
    {"linkat", kLink, kAt, {2, 3}, 4, kNone, false},
    {"symlink", kMake, {.path = 1}, {}, kNone, kNone, false},
    {"symlinkat", kMake, {1, 2}, {}, kNone, kNone, false},
    {"truncate", kTruncate, kPath},
    {"ftruncate", kTruncate, kFd},
    {"fallocate", kAllocate, kFd},
    {"chmod", kChmod, kPath},
    {"fchmod", kChmod, kFd},
    {"fchmodat", kChmod, kAt},
    {"fchmodat2", kChmod, kAt, {}, 3},
    {"utime", kTouch, kPath, {}, kNone, kNone, true, 1},
    {"utimes", kTouch, kPath, {}, kNone, kNone, true, 1},
    {"futimesat", kTouch, kAt, {}, kNone, kNone, true, 2},
    {"utimensat", kTouch, kAt, {}, 3, kNone, true, 2},
    {"chown", kChown, kPath, {}, kNone, kNone, true, 1},
    {"lchown", kChown, kPath, {}, kNone, kNone, false, 1},
    {"fchown", kChown, kFd, {}, kNone, kNone, true, 1},
    {"fchownat", kChown, kAt, {}, 4, kNone, true, 2},
    {"setxattr", kChmod, kPath},
    {"lsetxattr", kChmod, kPath, {}, kNone, kNone, false},
    {"fsetxattr", kChmod, kFd},
    {"removexattr", kChmod, kPath},
    {"lremovexattr", kChmod, kPath, {}, kNone, kNone, false},
    {"fremovexattr", kChmod, kFd},
    {"write", kWrite, kFd},
    {"pwrite64", kWrite, kFd, {}, kNone, 3},
    {"writev", kWriteVector, kFd},
    {"pwritev", kWriteVector, kFd, {}, kNone, 3},
    {"pwritev2", kWriteVector, kFd, {}, 5, 3},
    {"sendfile", kCopy, kFd, {.fd = 1}, 3},
    {"copy_file_range", kCopy, {.fd = 2}, kFd, 4, 3},
    {"splice", kCopy, {.fd = 2}, kFd, 4, 3},
    {"fsync", kSync, kFd},
    {"fdatasync", kSync, kFd},
    {"sync", kSyncAll},
    {"syncfs", kSyncAll},
    {"mmap", kMap, {.fd = 4}},
    {"msync", kSyncMap, {}, {}, 2},
    {"flock", kFlock, kFd},
    {"fcntl", kFcntl, kFd},
    {"stat", kStat, kPath, {}, kNone, kNone, true, 1},
    {"lstat", kStat, kPath, {}, kNone, kNone, false, 1},
    {"fstat", kStat, kFd, {}, kNone, kNone, true, 1},
    {"newfstatat", kStat, kAt, {}, 3, kNone, true, 2},
    {"statx", kStatx, kAt, {}, 2, kNone, true, 4},
    {"access", kProbe, kPath},
    {"faccessat", kProbe, kAt},
    {"faccessat2", kProbe, kAt, {}, 3},
    {"readlink", kProbe, kPath, {}, kNone, kNone, false},
    {"readlinkat", kProbe, kAt, {}, kNone, kNone, false},
    {"getxattr", kProbe, kPath},
    {"lgetxattr", kProbe, kPath, {}, kNone, kNone, false},
    {"fgetxattr", kProbe, kFd},
    {"listxattr", kProbe, kPath},
    {"llistxattr", kProbe, kPath, {}, kNone, kNone, false},
    {"flistxattr", kProbe, kFd},
    {"read", kRead, kFd},
    {"pread64", kRead, kFd},
    {"readv", kRead, kFd},
    {"preadv", kRead, kFd},
    {"preadv2", kRead, kFd},
    {"getdents64", kList, kFd},
    {"nanosleep", kSleep},
    {.name = "clock_nanosleep", .family = kSleep, .buffer = 2},
    {"select", kSleep, {}, {}, 0},
    {"pselect6", kSleep, {}, {}, 0},
    {.name = "clock_gettime", .family = kTime, .buffer = 1},
    {.name = "gettimeofday", .family = kTimeInMicroseconds, .buffer = 0},
    {.name = "time", .family = kTimeInSeconds, .buffer = 0},
    {.name = "futex", .family = kDeadline, .flags = 1, .buffer = 3},
    {.name = "mq_timedsend", .family = kDeadline, .buffer = 4},
    {.name = "mq_timedreceive", .family = kDeadline, .buffer = 4},
    {.name = "timer_settime", .family = kTimer, .flags = 1, .buffer = 2},
    {.name = "timerfd_settime", .family = kTimer, .file = kFd, .flags = 1, .buffer = 2},
    {"kill", kSignal, {}, {}, 1},
    {"tkill", kSignal, {}, {}, 1},
    {"tgkill", kSignal, {}, {}, 2},
    {"rt_sigqueueinfo", kSignal, {}, {}, 1},
    {"rt_tgsigqueueinfo", kSignal, {}, {}, 2},
    {"pidfd_send_signal", kSignal, kFd, {}, 1},
    {"semget", kKernelObject},
    {"shmget", kKernelObject},
    {"msgget", kKernelObject},
    {"mq_open", kKernelObject, kPath},
    {"mq_unlink", kKernelObject, kPath},
    {"connect", kConnect, kFd},
    {"bind", kBind, kFd},
    {"sendto", kSendTo, kFd},
    {"sendmsg", kSendMessage, kFd},
    {"sendmmsg", kSendMessage, kFd},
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
std::vector<Condition> conditions_of(const Syscall& call, bool watched) {
  constexpr std::uint64_t kInteger = 0xFFFFFFFF;
  std::vector<Condition> conditions;
  if (!watched && (call.family == kRead || call.family == kList)) {
    if (std::string_view(call.name) == "read") {
      conditions.push_back({{2, SCMP_CMP_GT, kLargestPeek, 0}});
    }
  } else if (!watched && call.family == kOpen) {
    for (const std::uint64_t flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC}) {
      conditions.push_back({masked(call.flags, flag, flag)});
    }
  } else if (call.family == kFcntl) {
    for (const int command : {F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW}) {
      conditions.push_back({masked(1, kInteger, command)});
    }
  } else if (call.family == kMap) {
    conditions.push_back({masked(2, PROT_WRITE, PROT_WRITE), masked(3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED)});
  } else if (call.family == kSyncMap) {
    conditions.push_back({masked(call.flags, MS_SYNC, MS_SYNC)});
  } else if (call.family == kSleep && call.flags != kNone) {
    conditions.push_back({masked(call.flags, kInteger, 0)});
  } else if (call.family == kTime) {
    for (const int clock : {CLOCK_REALTIME, CLOCK_REALTIME_COARSE, CLOCK_REALTIME_ALARM, CLOCK_TAI}) {
      conditions.push_back({masked(0, kInteger, clock)});
    }
  } else if (call.family == kDeadline && call.flags != kNone) {
    // Only these operations take a deadline, as opposed to a length of time.
    for (const int operation :
         {FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, FUTEX_WAIT_REQUEUE_PI | FUTEX_CLOCK_REALTIME, FUTEX_LOCK_PI}) {
      conditions.push_back({masked(call.flags, kInteger & ~FUTEX_PRIVATE_FLAG, operation),
                            {static_cast<unsigned>(call.buffer), SCMP_CMP_NE, 0, 0}});
    }
  } else if (call.family == kTimer) {
    conditions.push_back({masked(call.flags, TIMER_ABSTIME, TIMER_ABSTIME)});
  } else {
    conditions.emplace_back();
  }
  return conditions;
}

std::vector<sock_filter> compile(bool watched) {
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
    for (const Condition& condition : conditions_of(call, watched)) {
      add(call.syncs() && !watched ? SCMP_ACT_ERRNO(0) : SCMP_ACT_TRACE(0), call.name, condition);
    }
  }
  // With no vDSO, every reading of a monotonic clock goes through the filter too.
  constexpr std::uint32_t kBinaryTree = 2;
  seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_OPTIMIZE, kBinaryTree);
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

const std::vector<sock_filter>& seccomp_program(bool watched) {
  static const std::array programs = {compile(false), compile(true)};
  return programs.at(watched ? 1 : 0);
}

}  // namespace samesink
