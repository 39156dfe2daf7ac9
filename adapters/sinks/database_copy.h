#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace samesink {

/// Copies a database file into `folder` under its own name, and with it the files whose names add one of `suffixes`.
/// Returns why not, if the pipeline left one that is not a readable file. Throws UserError past kLargestSink.
[[nodiscard]] std::optional<std::string> copy_database(const std::filesystem::path& file,
                                                       const std::vector<std::string>& suffixes,
                                                       const std::filesystem::path& folder);

}  // namespace samesink
