#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/machine/workspace/dates.h"

namespace samesink {

/// The files that a live run can change with no call, since it has them mapped.
class Mappings {
 public:
  Mappings(Workspace& workspace, Dates& dates) : workspace_(workspace), dates_(dates) {}

  /// A call is about to map a file. A database's own index holds nothing that outlives its connections.
  void add(const std::string& path, bool is_database_index);
  /// An effect has happened, which may have given a mapped file another name.
  void note(const Call& done);
  [[nodiscard]] bool holds(const std::string& path) const { return files_.contains(path); }

  /// Notes and dates those that may have changed since the last call. Returns whether any did that holds data.
  bool look();
  /// Notes them all, before a capture.
  void note_all();
  /// No run is alive.
  void forget();

 private:
  struct File {
    bool is_database_index = false;
    std::optional<Digest> content;  ///< Nothing for one that is too large to read at every event.
  };

  Workspace& workspace_;
  Dates& dates_;
  std::map<std::string, File> files_;
};

}  // namespace samesink
