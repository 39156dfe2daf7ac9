#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/machine/tracer/tracer.h"
#include "harness/machine/workspace/workspace.h"

namespace samesink {

/// Gives files their times by the pipeline's clock, in place of those that the kernel gave them. No two changes get
/// the same time, so their order never depends on the kernel's tick.
class Dates {
 public:
  Dates(Surroundings& around, Workspace& workspace) : around_(around), workspace_(workspace) {}

  /// An effect has just happened.
  void note(const Call& done);
  /// Sets its mtime to now. With `is_new`, that is also when it was made.
  void date(const std::string& path, bool is_new = false);

  /// `Paths::writable`, with the note that samesink itself is about to change the file.
  [[nodiscard]] std::string writable(const std::string& path, bool follow);
  /// Dates those of such files, and of the folders above them, that did change.
  void date_own_writes();

  /// For a clock that has been set.
  void forget() { latest_ = 0; }

 private:
  [[nodiscard]] std::int64_t next();

  Surroundings& around_;
  Workspace& workspace_;
  std::int64_t latest_ = 0;
  std::map<std::string, std::optional<struct stat>> own_writes_;  ///< With how each was before.
};

}  // namespace samesink
