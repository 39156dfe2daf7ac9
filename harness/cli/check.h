#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/engine/options.h"
#include "reports/report.h"

namespace samesink {

/// Where to write a report besides the terminal; empty for a format that is not wanted.
struct ReportFiles {
  std::string json;
  std::string junit;
  std::string html;
  std::string markdown;

  [[nodiscard]] std::array<std::string, 4> all() const { return {json, junit, html, markdown}; }
};

/// What `run` is asked. With no faults and no scenarios, it takes the spec's.
struct RunOptions {
  CheckOptions check;
  std::vector<std::filesystem::path> scenarios;
  std::size_t jobs = 1;
  std::optional<std::chrono::milliseconds> budget;
  bool sharded = false;
  std::filesystem::path out;
  ReportFiles files;
};

/// Checks the spec at `where` on real machines, and saves each finding as it is confirmed. Whatever goes wrong, the
/// report holds what was done.
[[nodiscard]] Report run_check(const std::filesystem::path& where, RunOptions options);

/// Relative to the working folder, if it lies within that.
[[nodiscard]] std::string display_path(const std::filesystem::path& path);

/// The files in `scenarios/` beside the spec.
[[nodiscard]] std::vector<std::filesystem::path> kept_scenarios(const Spec& spec);

}  // namespace samesink
