#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "harness/cli/check.h"
#include "reports/report.h"

namespace samesink {

// Each command returns its exit code, or throws.

/// Prints the report and writes its files.
[[nodiscard]] int publish(Report report, const ReportFiles& files);

/// Runs `work`, and reports whatever it throws: in the files that were asked for too, if they can be written.
[[nodiscard]] int reporting_errors(const std::function<int()>& work, const ReportFiles& files);

[[nodiscard]] int run_command(const std::filesystem::path& where, const RunOptions& options);
[[nodiscard]] int list_command(const std::filesystem::path& where);
[[nodiscard]] int merge_command(const std::vector<std::string>& shards, const ReportFiles& files);

struct ReplayOptions {
  std::filesystem::path scenario;
  std::filesystem::path out;
  bool keep = false;
  bool shell = false;
};
[[nodiscard]] int replay_command(const ReplayOptions& options, const ReportFiles& files);

/// With `everything`, also locks, looks and a database's own effects.
[[nodiscard]] int trace_command(const std::filesystem::path& where, bool everything);

}  // namespace samesink
