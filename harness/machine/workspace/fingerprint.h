#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"
#include "harness/machine/workspace/entry.h"

namespace samesink {

/// What the project's text and its clean run show that it might notice. Each makes fewer states count as one.
struct Sensitivities {
  bool row_ids = true;
  bool attempt_number = true;
  bool database_bytes =
      true;  ///< It copies a database's files or handles its journal, so recovery is not the whole story.

  bool operator==(const Sensitivities&) const = default;
};

/// Decides which states of a workspace no later run could tell apart.
///
/// Names, permissions, contents and hard links count, and so does the order of mtimes, except among the files of
/// a sink. A database counts by whether it exists and is empty, and by its rows after recovery, so that the hundreds
/// of moments within one transaction are one state.
class Fingerprinter {
 public:
  /// `sinks` are the open instances of `types`. Copies for recovery go to `scratch`.
  Fingerprinter(std::string work, std::filesystem::path scratch, const std::vector<std::unique_ptr<SinkType>>& types,
                const std::vector<std::unique_ptr<Sink>>& sinks);

  /// `image` must be what the workspace holds now.
  [[nodiscard]] Digest of(const Image& image, const Sensitivities& sensitivities);

 private:
  [[nodiscard]] std::optional<Digest> recovered(const Recovery& recovery, const Image& image, bool with_row_ids);
  [[nodiscard]] bool in_sink(const std::string& path) const;

  std::string work_;
  std::filesystem::path scratch_;
  const std::vector<std::unique_ptr<SinkType>>& types_;
  const std::vector<std::unique_ptr<Sink>>& sinks_;
  std::map<Digest, std::optional<Digest>> by_bytes_;
};

}  // namespace samesink
