#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

/// Begins the path of a look that is no part of the pipeline's work. "FILE:LINE" follows, with a backslash for each
/// slash, or nothing once the thread has left the project's code.
inline constexpr std::string_view kLineMark = ".samesink-line:";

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
  bool takes_status = false;  ///< A request that can be answered with an HTTP status.
  bool is_batch = false;      ///< A request with several entries, of which a server may refuse some.
  /// Tells a source that records need not come again: a commit of offsets, a reply to a webhook. A look
  /// asks what the source has been told.
  bool acknowledges = false;
  bool in_group = false;  ///< Made while some consumer has a place in a group.
  bool synced = false;    ///< A write that is durable when it returns.

  /// The main file of the database that `path` belongs to, if it belongs to one.
  std::string database;
  /// Part of that database's own locking and journalling.
  bool internal = false;
  /// Internal, but it may serve another of the pipeline's statements than the effect before it did.
  bool begins_statement = false;

  std::vector<std::string> links;    ///< The symbolic links that led to `path` and `target`.
  std::vector<std::uint64_t> files;  ///< Numbers for the files at those, which all the names of a file share.
  /// A look that only goes on with the one before it, through a file that is open: `fstat`, and `fread` after that.
  bool continues = false;
  bool appends = false;  ///< A write through a descriptor that can only add to the file.
  /// Puts a plain file with one name at `resulting_path`, and would do so whether or not one was there.
  bool replaces = false;
  std::uint32_t permissions = 0;  ///< Of that file, afterwards. One that was there keeps its own.
  bool is_unheard_of = false;     ///< `path` is not there, and no run of any trial on this machine has made it.
  bool after_clock = false;       ///< The run has read the time of day since its previous event.
  bool after_mapping = false;     ///< A mapped file may have changed since then, with no call.
  bool began_earlier = false;     ///< A service's call that has been waiting since a step before this one.

  int thread = 0;            ///< That made it; for a request, the one that last connected to a sink.
  bool has_company = false;  ///< Other threads, children or requests of its run can go on while it waits.
  /// Of a request's whole content, which tells a polling loop from progress.
  Digest content;

  [[nodiscard]] bool is_look() const { return op > Op::kRequest; }
  /// A request, or a look at what a server holds.
  [[nodiscard]] bool is_on_server() const { return op == Op::kRequest || (path.empty() && !sink.empty()); }
  /// A request that is not known to leave its server as it is.
  [[nodiscard]] bool may_change_server() const { return op == Op::kRequest && !reads_only && !session_only; }
  /// Internal, and not the commit that all the rest serves.
  [[nodiscard]] bool is_bookkeeping() const { return internal && !commits; }
  [[nodiscard]] bool can_be_torn() const { return op == Op::kWrite && size > 1; }
  [[nodiscard]] bool changes_file() const { return op < Op::kRequest; }
  /// Gives a file its content or its name.
  [[nodiscard]] bool makes_file() const { return op <= Op::kRename; }
  /// Shows others the result of what came before it. Most flaws lie on one side of such an effect.
  [[nodiscard]] bool publishes() const { return commits || op == Op::kRename || op == Op::kLink; }
  /// The name under which it leaves its file.
  [[nodiscard]] const std::string& resulting_path() const { return target.empty() ? path : target; }
  /// Changes which names a folder holds.
  [[nodiscard]] bool changes_names() const {
    return op == Op::kCreate || op == Op::kRemove || op == Op::kRename || op == Op::kLink;
  }
};

/// "rename a -> b", for an event on a file.
[[nodiscard]] std::string label_of(const Effect& effect);

/// The folder that holds `path`, spelt as effects spell paths.
[[nodiscard]] std::string folder_of(const std::string& path);

/// The folders whose names it changes.
[[nodiscard]] std::vector<std::string> folders_dated_by(const Effect& effect);

/// The files and folders whose modification time it sets.
[[nodiscard]] std::vector<std::string> paths_dated_by(const Effect& effect);

}  // namespace samesink
