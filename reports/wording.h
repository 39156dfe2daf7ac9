#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "reports/report.h"

namespace samesink {

// What every format says, worded once. Strings that are returned directly are printable.

/// "0.4s", "2m 05s".
[[nodiscard]] std::string duration_text(double seconds);

/// "pass" and "skipped", but "FAIL": what needs attention is in capitals.
[[nodiscard]] std::string verdict_label(Verdict verdict);

/// The whole check's verdict, always in capitals.
[[nodiscard]] std::string overall_label(Verdict verdict);

/// "12 records in 3 batches -> warehouse.payments (12 rows)"; empty if there was no clean run.
[[nodiscard]] std::string clean_run_text(const Report& report);

/// The scenarios, then the faults that are not off.
[[nodiscard]] std::vector<const FaultResult*> chosen_results(const Report& report);

/// "rebatch, overlap".
[[nodiscard]] std::string faults_off_text(const Report& report);
/// After a pass, what else could be tried. Otherwise empty.
[[nodiscard]] std::string next_faults_text(const Report& report);
/// After a pass, what its records never tried. Otherwise empty.
[[nodiscard]] std::string unexercised_text(const Report& report);
/// "load.py:12".
[[nodiscard]] std::string place_of(const CodeLine& line);

/// "9 of 131 points failed (9 distinct states); exhaustive", or why it was not judged.
[[nodiscard]] std::string result_text(const FaultResult& result);

/// "2 findings; 5 passed, 2 failed, 1 skipped; 131 runs in 4.2s, seed 7".
[[nodiscard]] std::string recap_text(const Report& report);

/// "same-rows 120 points, same-state 8 points and 95 runs; 6 trials audited". Empty if nothing was saved.
[[nodiscard]] std::string savings_text(const Report& report);

/// The report's own, with an interruption.
[[nodiscard]] std::vector<Note> doubts_of(const Report& report);

/// The report's own, with reductions that were turned off and `[[accept]]` entries that matched nothing.
[[nodiscard]] std::vector<Note> warnings_of(const Report& report);

/// "kill: 1 duplicate row in warehouse.payments".
[[nodiscard]] std::string headline_of(const Finding& finding);

/// "1 record, shrunk from 12; 9 of 131 points; came back in 2 of 5 runs". May be empty.
[[nodiscard]] std::string extent_of(const Finding& finding, const Report& report);

/// Empty if no scenario was saved.
[[nodiscard]] std::string replay_command(const Finding& finding);

/// For a run that is stuck, the last lines that it printed, which usually say why.
[[nodiscard]] std::vector<std::string> last_words(const Finding& finding);

/// The simplest of the findings that share a diagnosis and a table, and the rest of them.
struct FindingGroup {
  const Finding* simplest = nullptr;
  std::vector<const Finding*> alike;
};

[[nodiscard]] std::vector<FindingGroup> group_findings(const std::vector<Finding>& findings);

/// A numbered line of a story, and the race that follows it.
struct StoryStep {
  StoryLine line;
  std::vector<StoryLine> race;
};

/// Its text is printable too.
[[nodiscard]] std::vector<StoryStep> story_steps(const Finding& finding);

struct TextSpan {
  std::string_view text;
  bool is_code = false;
};

/// Splits `text` at its pairs of backquotes.
[[nodiscard]] std::vector<TextSpan> spans_of(std::string_view text);

/// "1 duplicate row in warehouse.payments". Not yet printable.
[[nodiscard]] std::string caption_of(const Difference& difference);
/// The same, with the difference's note where no rows tell the story.
[[nodiscard]] std::string summarise(const Difference& difference);

}  // namespace samesink
