#pragma once

#include <linux/filter.h>

#include <vector>

namespace samesink {

/// How much of a run is seen. Each level includes those before it, and costs more stops.
enum class Sight {
  kGuard,    ///< Only what the guard must judge: calls that change names, open for writing, or connect.
  kEffects,  ///< Every effect.
  kLooks,    ///< Locks, looks and sleeps too.
};

enum class Family {
  kOpen,
  kCreat,
  kOpenHow,
  kMake,
  kRemove,
  kRename,
  kLink,
  kSymlink,
  kTruncate,
  kAllocate,
  kChmod,
  kTouch,
  kAttribute,
  kWrite,
  kWriteVector,
  kCopy,
  kSync,
  kSyncAll,
  kMap,
  kFlock,
  kFcntl,
  kStat,
  kRead,
  kList,
  kSleep,
  kConnect,
  kBind,
  kSendTo,
  kSendMessage,
};

inline constexpr int kNone = -1;

/// Which arguments name a file: a descriptor, a path, or a path relative to a descriptor.
struct Operand {
  int fd = kNone;
  int path = kNone;
};

struct Syscall {
  const char* name;
  Family family;
  Sight sight;  ///< The first level that stops at it.
  Operand file;
  Operand other;        ///< The new name of a rename or link; the source of a copy.
  int flags = kNone;    ///< The argument with its flags, or a copy's length.
  int offset = kNone;   ///< The argument with a write's offset, or a pointer to a copy's.
  bool follows = true;  ///< Whether a link in the last component is followed, unless the flags say otherwise.
};

/// Null for one that is never traced.
[[nodiscard]] const Syscall* syscall_numbered(long number);

/// The seccomp program that stops at the calls of `sight`. It also fakes syncs that it does not stop at, and refuses
/// the ways to write that the tracer cannot follow (io_uring, kernel AIO, reflinks), which all have fallbacks.
[[nodiscard]] const std::vector<sock_filter>& filter_for(Sight sight);

}  // namespace samesink
