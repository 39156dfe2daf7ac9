#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <vector>

namespace samesink {

enum class Family {
  kOpen,
  kCreat,
  kOpenHow,
  kMake,
  kRemove,
  kRename,
  kLink,
  kTruncate,
  kAllocate,
  kChmod,
  kTouch,
  kChown,
  kWrite,
  kWriteVector,
  kCopy,
  kSync,
  kSyncAll,
  kMap,
  kSyncMap,
  kFlock,
  kFcntl,
  kStat,
  kStatx,
  kProbe,  ///< A look at a file that gives less than its status.
  kRead,
  kList,
  kSleep,
  kTime,
  kTimeInMicroseconds,
  kTimeInSeconds,
  kDeadline,
  kTimer,
  kSignal,
  kKernelObject,
  kConnect,
  kBind,
  kSendTo,
  kSendMessage,
};

inline constexpr int kNone = -1;

/// A `read` of more takes a file's bytes in bulk. Databases read pages at an offset, and their shells peek at one block
/// to tell the file's type.
inline constexpr std::uint64_t kLargestPeek = 4096;

/// Which arguments name a file: a descriptor, a path, or a path relative to a descriptor.
struct Operand {
  int fd = kNone;
  int path = kNone;
};

struct Syscall {
  const char* name;
  Family family;
  Operand file;
  Operand other;        ///< The new name of a rename or link; the source of a copy.
  int flags = kNone;    ///< The argument with its flags, a copy's length, or a signal's number.
  int offset = kNone;   ///< The argument with a write's offset, or a pointer to a copy's.
  bool follows = true;  ///< Whether a link in the last component is followed, unless the flags say otherwise.
  int buffer = kNone;   ///< The argument that points to a status or a time; or an owner, which the group follows.

  [[nodiscard]] bool syncs() const {
    return family == Family::kSync || family == Family::kSyncAll || family == Family::kSyncMap;
  }
};

/// Null for one that is never traced.
[[nodiscard]] const Syscall* syscall_numbered(long number);

/// The seccomp program that stops at those calls. It also refuses the ways to write that the tracer cannot follow
/// (io_uring, kernel AIO, reflinks), which all have fallbacks. Unless `watched`, it lets the looks pass that neither
/// ask a file's status nor take its bytes in bulk, and answers syncs itself.
[[nodiscard]] const std::vector<sock_filter>& seccomp_program(bool watched);

}  // namespace samesink
