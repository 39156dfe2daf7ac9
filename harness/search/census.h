#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/search/vocabulary.h"
#include "harness/trial/player.h"
#include "reports/report.h"

namespace samesink {

/// Long enough for a timestamp in whole seconds to change.
inline constexpr std::chrono::milliseconds kOverASecond{1010};

/// What the first two clean runs show about a pipeline.
struct Census {
  std::shared_ptr<const Observation> clean;
  std::vector<AttemptLog> attempts;  ///< Of the first, with its locks and looks.
  Vocabulary vocabulary;
  std::set<std::string> programs;
  std::string why_serial;    ///< Why trials must run one at a time; empty if they need not.
  std::vector<Note> doubts;  ///< Reasons why no trial could prove anything.
  std::chrono::steady_clock::time_point first_ended;
};

/// One real clean run with everything seen. Throws a UserError if it fails.
[[nodiscard]] std::shared_ptr<const Observation> watch_clean_run(Player& player, std::vector<AttemptLog>& attempts);

/// Whether attempts that were watched with Sight::kLooks copied, moved or linked a database's files.
[[nodiscard]] bool handles_database_files(Lane& lane, const std::vector<AttemptLog>& attempts);

/// Also tunes the setting's sensitivities to the pipeline.
[[nodiscard]] Census take_census(Player& player, bool prune);

/// Makes one more clean run, at least a second after the first, which is when a timestamp shows.
[[nodiscard]] std::optional<Note> check_clean_run_again(Player& player, const Census& census);

/// Why two clean runs that differ like this allow no verdict, with the spec line that would.
[[nodiscard]] Note explain_instability(const std::vector<Difference>& differences, const Spec& spec);

/// The `ignore` globs for the columns that a difference is confined to, or else the `exclude` glob for its table.
[[nodiscard]] std::vector<std::string> globs_to_ignore(const Difference& difference, const Spec& spec);

/// Those globs as lines to paste into the spec.
[[nodiscard]] std::string lines_to_ignore(const std::vector<Difference>& differences, const Spec& spec);

}  // namespace samesink
