#pragma once

#include <set>
#include <string>
#include <vector>

#include "adapters/compare/snapshot.h"

namespace samesink {

/// Whether a file or table is named as pipelines name their own notes. That alone never decides.
[[nodiscard]] bool sounds_like_bookkeeping(const std::string& name);

/// The same for a backup or an archive.
[[nodiscard]] bool sounds_like_a_copy(const std::string& name);

/// Tells results from a pipeline's notes by whether they hold the source's values.
class SourceValues {
 public:
  /// With null, nothing holds any.
  explicit SourceValues(const Table* records);

  enum class Held {
    kNothing,
    kKeys,     ///< Most values of one column that tells records apart, as a list of what has been seen has.
    kRecords,  ///< Those of two columns, or of one that records are grouped by.
  };
  [[nodiscard]] Held held_by(const std::string& text) const;
  [[nodiscard]] Held held_by(const Table& table) const;

 private:
  std::vector<std::set<std::string>> columns_;
  std::size_t records_ = 0;
};

}  // namespace samesink
