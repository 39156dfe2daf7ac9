#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/base/text.h"
#include "harness/machine/tracer/tracee.h"

namespace samesink {

/// Where one worker's files are. Every path is absolute and has no link in it.
struct Layout {
  std::string root;                 ///< Holds the four folders below, and nothing else.
  std::string scratch;              ///< Of the whole check.
  std::string project;              ///< The user's own folder.
  bool mounted = false;             ///< Runs see `work()` at `project`.
  std::vector<std::string> shared;  ///< Folders of the project that are visible but not copied, relative to it.
  std::vector<std::string> writable;

  [[nodiscard]] std::string work() const { return root + "/work"; }
  [[nodiscard]] std::string home() const { return root + "/home"; }
  [[nodiscard]] std::string tmp() const { return root + "/tmp"; }
  /// For deliveries that have no place in the project.
  [[nodiscard]] std::string input() const { return root + "/input"; }

  /// One of our paths as a run sees it, and the reverse.
  [[nodiscard]] std::string seen(const std::string& real) const;
  [[nodiscard]] std::string real(const std::string& seen) const;

  /// As labels spell it: relative to the workspace, or starting with "~/" or "$TMPDIR/".
  [[nodiscard]] std::string name_of(const std::string& real) const;
  [[nodiscard]] std::string path_of(const std::string& name) const;
};

/// In the scratch folder: the paths that runs have made in /tmp and its like, each ended by a NUL. It is touched
/// whenever one of them changes, so that a later check can clear up after one that was killed.
inline constexpr const char* kStrayList = "strays";

/// Caches that interpreters keep for themselves, and rebuild whatever state they find them in.
[[nodiscard]] bool is_runtime_cache(std::string_view path);

enum class Zone {
  kManaged,    ///< Changes are effects and state.
  kUnmanaged,  ///< May be written and is not watched: devices, `writable`, interpreters' caches.
  kForbidden,
};

/// Finds out which file a run means, and whether it may change it.
class Paths {
 public:
  explicit Paths(Layout layout) : layout_(std::move(layout)) {}

  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// The real path that `path`, relative to the thread's `folder_fd`, leads to. It need not exist. Empty for
  /// something with no path, such as a pipe, a deleted file or a loop of links. `links` gains those that were followed.
  [[nodiscard]] std::string resolve(const Tracee& tracee, int folder_fd, const std::string& path, bool follow,
                                    std::vector<std::string>* links = nullptr) const;
  /// The same for an open descriptor.
  [[nodiscard]] std::string resolve(const Tracee& tracee, int fd) const;
  /// The same for one of our own paths, whose links are followed as a run would follow them.
  [[nodiscard]] std::string resolve_own(const std::string& path, bool follow) const;

  [[nodiscard]] Zone zone_of(const std::string& real) const;

  /// Whether it lies under `writable`, and so may hold state that is never restored.
  [[nodiscard]] bool is_opened_up(const std::string& real) const;

  /// A file that may be open under no name, or under one that will be removed, is now at `real`.
  void note_link(const std::string& real);

  /// Where `path` leads, for a write of samesink's own: a delivery, a sink's rows, a restored file. It is judged as a
  /// run's write is, and no other way to a path is written. Throws a UserError if it leaves this worker's files.
  [[nodiscard]] std::string writable(const std::string& path, bool follow) const;

  /// A quick test, before links are followed, that spares resolving a look at the system's own files.
  [[nodiscard]] bool may_be_managed(const std::string& seen) const;

  /// Notes that a managed path is about to change. One in a shared temporary folder becomes ours.
  void claim(const std::string& real);
  /// What has been claimed outside the root.
  [[nodiscard]] const std::set<std::string, std::less<>>& strays() const { return strays_; }

 private:
  [[nodiscard]] bool is_stray(std::string_view real) const;

  Layout layout_;
  std::set<std::string, std::less<>> strays_;
  std::map<std::pair<dev_t, ino_t>, std::string> linked_;
};

}  // namespace samesink
