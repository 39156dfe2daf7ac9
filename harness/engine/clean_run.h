#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/engine/play.h"
#include "reports/report.h"
#include "scenarios/labels.h"

namespace samesink {

/// Long enough for a timestamp in whole seconds to change.
inline constexpr std::chrono::milliseconds kOverASecond{1010};

inline constexpr const char* kSetup = "setup";

/// A command that had no fault to bear has failed. `what` is `kSetup`, or names the run.
class CommandFails : public std::runtime_error {
 public:
  CommandFails(const std::string& what, Attempt failed) : std::runtime_error(what), attempt(std::move(failed)) {}

  Attempt attempt;
};

/// What the first two clean runs show about a pipeline.
struct CleanRun {
  History first;
  std::vector<Attempt> second;
  Vocabulary vocabulary;
  std::string why_serial;         ///< Why trials must run one at a time; empty if they need not.
  std::vector<Note> doubts;       ///< Reasons why no trial could prove anything.
  bool needs_real_waits = false;  ///< It ends otherwise if they are left out.
};

/// One clean run, with its attempts. Throws CommandFails.
[[nodiscard]] History watch_clean_run(Player& player, const Scenario& clean, const Manner& manner = kForReal);

/// Makes two, more than a second apart.
[[nodiscard]] CleanRun make_clean_runs(Player& player, const Scenario& clean, const Spec& spec);

/// The tables that are compared.
[[nodiscard]] std::vector<TableCount> count_rows(const Reading& reading);

}  // namespace samesink
