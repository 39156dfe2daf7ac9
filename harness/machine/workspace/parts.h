#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"
#include "harness/engine/machine.h"
#include "harness/machine/workspace/workspace.h"

namespace samesink {

/// Describes a workspace's files to the engine, as the parts of a state.
class FileParts {
 public:
  /// Databases are copied to `scratch` to be recovered.
  FileParts(Workspace& workspace, const Layout& layout, std::filesystem::path scratch)
      : workspace_(workspace), layout_(layout), scratch_(std::move(scratch)) {}

  void add_database(Recovery& recovery);

  /// An effect has happened.
  void note(const Effect& done);
  /// Anything else has.
  void note_anything();

  /// The parts that may have changed, just after a capture. Times from `first` to `last` are the trial's own; any
  /// other is part of its file's content. `is_torn` if the files are about to be made whole again.
  [[nodiscard]] std::vector<StatePart> changes(std::int64_t first, std::int64_t last, bool is_torn);

 private:
  struct Database {
    Recovery* recovery;
    std::vector<std::string> files;  ///< Real paths, the main file first.
    std::optional<Digest> rows;
    bool is_stale = true;  ///< `rows` may be out of date.
  };

  [[nodiscard]] StatePart part_of(const std::string& path, std::int64_t first, std::int64_t last) const;
  [[nodiscard]] std::optional<Digest> recovered(const Database& database);

  Workspace& workspace_;
  const Layout& layout_;
  std::filesystem::path scratch_;
  std::vector<Database> databases_;
  std::map<Digest, std::optional<Digest>> rows_by_bytes_;
};

}  // namespace samesink
