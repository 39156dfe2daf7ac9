#pragma once

#include <cstdint>
#include <string>

#include "adapters/base/digest.h"

namespace samesink {

enum class Op {
  // Effects, which change something that outlives the run.
  kCreate,
  kWrite,
  kTruncate,
  kLink,
  kRename,
  kRemove,
  kSync,
  kTouch,
  kChmod,
  kRequest,
  // Locks and looks, which change nothing. Only races and arrivals stop at them.
  kLock,
  kUnlock,
  kRead,
  kStat,
  kList,
};

/// One call by a run, as the tracer or a proxy saw it.
struct Effect {
  Op op = Op::kRequest;
  std::string label;  ///< "write state.json", "warehouse: COMMIT". One line.
  std::string sink;   ///< The sink that it goes to or lands in, if any.

  /// Relative to the workspace, or starting with "~/" or "$TMPDIR/", or absolute under /tmp and its like.
  std::string path;
  std::string target;        ///< The new name, for a rename or a link.
  std::uint64_t offset = 0;  ///< With `size`, the bytes written or locked.
  std::uint64_t size = 0;
  bool exclusive = false;  ///< Of a lock.

  /// Makes a change durable and visible to others: a commit, or a write outside any transaction.
  bool commits = false;
  /// A request known neither to change nor to lock anything. When in doubt, false.
  bool reads_only = false;
  /// A request that no other connection can observe and that observes none (BEGIN, PING, a command queued
  /// under MULTI, Parse alone). When in doubt, false.
  bool session_only = false;
  /// Part of a database's own locking and journalling. Known once the run is over.
  bool internal = false;
  /// Of a request's whole content, which tells a polling loop from progress.
  Digest content;

  [[nodiscard]] bool is_look() const { return op > Op::kRequest; }
  /// Internal, and not the commit that all the rest serves.
  [[nodiscard]] bool is_bookkeeping() const { return internal && !commits; }
  [[nodiscard]] bool can_be_torn() const { return op == Op::kWrite && size > 1; }
  [[nodiscard]] bool changes_file() const { return op < Op::kRequest; }
};

}  // namespace samesink
