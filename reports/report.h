#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/compare/diff.h"
#include "scenarios/symptom.h"

namespace samesink {

// Every string here may hold users' text: any bytes at all, though never a password.

enum class Verdict {
  kPass,
  kFail,
  kInconclusive,
  kSkipped,  ///< A fault that was chosen but cannot apply.
  kOff,      ///< A fault that was not chosen.
  kError,    ///< The check as a whole could not be made: exit 2.
};

inline constexpr std::array<std::string_view, 6> kVerdictNames = {"pass",    "fail", "inconclusive",
                                                                  "skipped", "off",  "error"};

[[nodiscard]] constexpr std::string_view name_of(Verdict verdict) {
  return kVerdictNames.at(static_cast<std::size_t>(verdict));
}

/// A cause and, where there is one, the remedy. `hint` may have several lines, such as spec lines to paste.
struct Note {
  std::string text;
  std::string hint;

  bool operator==(const Note&) const = default;
};

/// A place at which a fault was, or could have been, tried.
struct PointResult {
  enum class Outcome { kPass, kFail, kAccepted, kUntried };

  std::size_t step = 0;  ///< From 1.
  std::string where;     ///< "after warehouse: COMMIT".
  Outcome outcome = Outcome::kUntried;
  std::size_t count = 1;  ///< Neighbouring points that leave the same state are one entry.
};

inline constexpr std::array<std::string_view, 4> kOutcomeNames = {"pass", "fail", "accepted", "untried"};

struct FaultResult {
  std::string name;  ///< A fault; in `Report::scenarios`, the scenario file's path.
  Verdict verdict = Verdict::kOff;
  Note reason;                   ///< Why it is skipped or inconclusive.
  std::size_t trials = 0;        ///< Judged.
  std::size_t points = 0;        ///< Covered by those trials, merged ones included; 0 for a fault that has no points.
  std::size_t states = 0;        ///< Distinct states among those points.
  std::size_t failed = 0;        ///< Points that failed, or trials for a fault that has no points.
  std::size_t untried = 0;       ///< Points or trials left by the budget or an interruption, or never reached.
  std::size_t core_untried = 0;  ///< Those among them without which the fault cannot pass.
  bool exhaustive = false;       ///< Every single point, one-switch race or possible schedule was tried.
  std::string coverage;          ///< "every one-switch schedule, and a seeded sample of those with two".
  double seconds = 0;
  /// Every crash point in the run's order. A shard lists all of them, and leaves other shards' untried.
  std::vector<PointResult> strip;
};

enum class Actor { kHarness, kRunA, kRunB };

/// One line of a finding's story. Those of the harness are numbered; a race is a stretch of lines by run A and
/// run B, in the order that they happened, and reads as two columns. Labels stand in `backquotes`.
struct StoryLine {
  Actor actor = Actor::kHarness;
  std::string text;
  bool is_fault = false;
};

struct TimelineEvent {
  std::size_t order = 0;  ///< Across all attempts of the trial.
  std::string label;
  std::string fault;  ///< Empty, or what was done here: "killed after", "paused before".
};

/// One start of the pipeline in the confirming trial.
struct AttemptRecord {
  std::size_t step = 0;  ///< From 1.
  std::string name;      ///< "run", "retry", "run B", "settle".
  std::string ending;    ///< "exit 0", "killed", "timed out after 60s".
  std::vector<TimelineEvent> events;
  std::size_t events_omitted = 0;
  std::string output;  ///< The end of what it printed.
};

struct Diagnosis {
  std::string pattern;  ///< Its anchor in docs/patterns.md: "blind-append".
  std::string name;     ///< "blind append".
  std::string cause;    ///< One sentence each.
  std::string remedy;
  std::string spec_line;         ///< To paste, if the remedy is a change to the spec.
  bool blames_deletion = false;  ///< Whether the statement that deletes from the table is a line to show.
};

/// The line of the user's code that made one of a story's effects.
struct CodeLine {
  std::string effect;  ///< Its label; or "writes TABLE", where the story names no effect.
  std::string file;    ///< Relative to the spec's folder.
  std::size_t line = 0;
  std::string code;
};

struct Finding {
  std::string id;  ///< "kill-3f2a": the same in every check and shard that finds these faults, symptom and table.
  std::vector<std::string> faults;  ///< Empty for an assertion that the clean run breaks.
  std::vector<Symptom> symptoms;    ///< The first names the finding.
  std::string table;                ///< "warehouse.payments"; an assertion's name; empty when stuck.
  std::string summary;              ///< "1 duplicate row in warehouse.payments".
  std::size_t records = 0;
  std::size_t original_records = 0;
  std::string found_by;           ///< The `FaultResult::name` whose trials `points` is counted among.
  std::size_t points = 0;         ///< How many of that fault's points, or else trials, show it.
  std::size_t confirmations = 0;  ///< With `reproduced`: it came back that many times in so many real runs.
  std::size_t reproduced = 0;
  /// Where its first failing trial stands in the search, which is the same in every shard. Smaller is simpler.
  std::vector<std::uint64_t> rank;
  std::string scenario;       ///< The saved file: absolute, or relative to the working directory.
  std::string scenario_text;  ///< That file's content.
  std::vector<StoryLine> story;
  std::vector<Difference> differences;
  std::optional<Diagnosis> diagnosis;
  std::vector<AttemptRecord> attempts;
  std::vector<CodeLine> lines;
  std::string accepted_because;  ///< The `[[accept]]` entry's reason, for those in `Report::accepted`.
};

struct TableCount {
  std::string table;  ///< "warehouse.payments".
  std::size_t rows = 0;
};

struct Shard {
  std::size_t index = 1;  ///< From 1.
  std::size_t count = 1;
  std::string plan;     ///< A hash of the spec, the data and the flags: shards of one check agree on it.
  std::string project;  ///< A hash of the project's files. Empty in a report from before there was one.
  bool require_exhaustive = false;
};

/// An `[[accept]]` entry whose fault was tried.
struct AcceptUse {
  std::string entry;  ///< "samesink.toml:21 (kill, stuck)".
  bool matched = false;
};

/// What one of the search's shortcuts saved.
struct ReductionResult {
  std::string name;
  std::size_t points = 0;  ///< That another point stood for.
  std::size_t runs = 0;    ///< Whose result was known already.
  std::size_t waits = 0;   ///< That were not really waited.
  std::size_t starts = 0;  ///< Of interpreters, that were warm.
  std::string off;         ///< Why it was turned off, if it was.
};

/// Everything that a check found. Each format is rendered from this alone.
struct Report {
  Verdict verdict = Verdict::kError;
  std::string version;  ///< Of samesink.
  std::string spec;     ///< Its path, as the user would type it.
  std::string command;  ///< The pipeline's.
  std::uint64_t seed = 0;
  std::size_t runs = 0;
  double seconds = 0;
  bool interrupted = false;  ///< A signal ended the check, so this report is partial.
  std::optional<Shard> shard;
  std::optional<Note> error;  ///< With Verdict::kError.

  std::size_t records = 0;  ///< In the clean run.
  std::size_t batches = 0;
  std::vector<TableCount> clean_run;

  std::vector<FaultResult> scenarios;
  std::vector<FaultResult> faults;       ///< All of them, those that are off too.
  std::vector<std::string> would_apply;  ///< Of the faults that are off, those that would not be skipped.
  std::vector<std::string> unexercised;  ///< What the records never have, though the spec suggests that it matters.
  std::vector<Finding> findings;         ///< Simplest first.
  std::vector<Finding> accepted;
  std::vector<AcceptUse> accepts;
  std::vector<ReductionResult> reductions;  ///< None with `--no-prune`.
  std::size_t audits = 0;                   ///< Reduced trials that were played again with no reduction.
  std::vector<Note> doubts;    ///< What makes the check as a whole inconclusive, beside any fault's own reason.
  std::vector<Note> warnings;  ///< Beside the verdict.
};

/// Error if there is one; else fail if there is a finding; else inconclusive if the check was interrupted, has
/// a doubt or an inconclusive fault or scenario, or judged nothing; else pass.
[[nodiscard]] Verdict verdict_of(const Report& report);

void add_savings(ReductionResult& sum, const ReductionResult& more);

/// 0, 1, 2 or 3.
[[nodiscard]] int exit_code_of(Verdict verdict);

}  // namespace samesink
