#pragma once

#include <map>
#include <string>
#include <utility>

#include "adapters/os/unique_fd.h"
#include "harness/machine/workspace/mappings.h"

namespace samesink {

/// Follows a whole trial, and knows for each file what a power cut would leave of it: its content when it was last
/// synced, or before the pipeline first wrote it. Names and truncations survive.
class Unsynced {
 public:
  Unsynced(Workspace& workspace, const Mappings& mappings) : workspace_(workspace), mappings_(mappings) {}

  /// A call is about to be made, whether or not it is an event.
  void before(const Call& call);
  /// An effect has happened.
  void after(const Call& call);
  /// We have written the file ourselves.
  void forget(const std::string& path);
  void forget_all() { files_.clear(); }
  void cut_power();

 private:
  struct File {
    UniqueFd file;     ///< Follows it through renames, and keeps its inode's number from being used again.
    std::string path;  ///< Where it was last seen.
    Blob durable;
    std::int64_t mtime = 0;
    std::uint64_t most_bytes = UINT64_MAX;  ///< What truncations have left of `durable`.
  };
  using Number = std::pair<dev_t, ino_t>;

  /// Takes what `path` holds now to be durable.
  void remember(const std::string& path);

  Workspace& workspace_;
  const Mappings& mappings_;
  std::map<Number, File> files_;
};

}  // namespace samesink
