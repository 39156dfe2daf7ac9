#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"

namespace samesink {

/// What counts in a `files` sink. Names are relative to its path, before links are followed.
struct FileListing {
  std::map<std::string, std::filesystem::path> files;  ///< Regular and readable.
  std::map<std::string, std::string> oddities;         ///< What else is there: "a FIFO", "a link to nothing".
  std::map<std::string, std::string> unreadable;       ///< With the reason.
  /// Files below a name that begins with "_" and does not say that it is a job's own workings.
  std::map<std::string, std::filesystem::path> hidden;
};

using Follow = decltype(SinkContext::follow);

/// Lists a file or a folder, following links but never round a loop. Leaves out hidden names, what `exclude`
/// matches, and what Spark has not committed. Throws UserError if there are too many files or bytes.
[[nodiscard]] FileListing list_files(const std::filesystem::path& root, const std::vector<std::string>& exclude,
                                     const Follow& follow);

}  // namespace samesink
