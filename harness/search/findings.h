#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/search/search.h"

namespace samesink {

/// What became of the search's suspicions.
struct Findings {
  std::vector<Finding> findings;
  std::vector<Finding> accepted;
  std::set<std::size_t> acceptances_used;
  std::set<std::string> failed_accounts;
  /// Accounts with a failure that the search's shortcuts cause, and real runs do not show.
  std::map<std::string, Note> misled;
  /// Accounts with a failure that never came back, or that lies in columns which the database generates.
  std::map<std::string, Note> undecided;
  /// Clean runs differed, so nothing stands.
  std::optional<Note> instability;
};

/// Shrinks each suspicion, confirms it by running its scenario file, and saves that file.
/// Trials of the accounts in `verbatim` are told as they are.
[[nodiscard]] Findings establish_findings(Search& search, std::size_t workers, const std::set<std::string>& verbatim,
                                          std::optional<Crew::Clock::time_point> shrink_until);

/// Relative to the working directory if it lies below it.
[[nodiscard]] std::string display_path(const std::filesystem::path& path);

}  // namespace samesink
