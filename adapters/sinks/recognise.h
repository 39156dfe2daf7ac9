#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace samesink {

/// A file that a run left in the workspace.
struct FoundFile {
  std::string name;  ///< Relative to the workspace.
  std::string head;  ///< Its first `kHeadSize` bytes, or all that it has.

  static constexpr std::size_t kHeadSize = 64;
};

/// The sink that a file gives away.
struct FoundSink {
  std::string type;
  std::string path;
};

/// Asks each type of sink whether `file` is in its format. Nothing for a file that only a `files` sink could hold.
[[nodiscard]] std::optional<FoundSink> recognise_sink(const FoundFile& file);

}  // namespace samesink
