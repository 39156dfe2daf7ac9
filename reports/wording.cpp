#include "reports/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

std::string join_present(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return printable(join(parts, separator));
}

/// What a fault's failures are counted among: "131 points" or "50 trials".
std::string tried_text(const FaultResult& result) {
  return result.points > 0 ? plural(result.points, "point") : plural(result.trials, "trial");
}

std::string counts_text(const FaultResult& result) {
  if (result.trials == 0 && result.points == 0) {
    return result.verdict == Verdict::kPass ? "nothing to try" : "";
  }
  std::string text = tried_text(result);
  if (result.failed > 0) {
    text = fmt::format("{} of {} failed{}", result.failed, text, result.verdict == Verdict::kPass ? ", accepted" : "");
  }
  if (result.states > 0 && result.states < result.points) {
    text += fmt::format(" ({})", plural(result.states, "distinct state"));
  }
  return text;
}

}  // namespace

std::string duration_text(double seconds) {
  const long whole = std::lround(seconds);
  return whole < 60 ? fmt::format("{:.1f}s", seconds) : fmt::format("{}m {:02}s", whole / 60, whole % 60);
}

std::string verdict_label(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFail:
      return "FAIL";
    case Verdict::kInconclusive:
      return "INCONCLUSIVE";
    case Verdict::kError:
      return "ERROR";
    default:
      return std::string(name_of(verdict));
  }
}

std::string overall_label(Verdict verdict) { return verdict == Verdict::kPass ? "PASS" : verdict_label(verdict); }

std::string clean_run_text(const Report& report) {
  constexpr std::size_t kMostTables = 12;
  std::vector<std::string> tables;
  for (std::size_t i = 0; i < std::min(kMostTables, report.clean_run.size()); ++i) {
    tables.push_back(fmt::format("{} ({})", report.clean_run[i].table, plural(report.clean_run[i].rows, "row")));
  }
  if (report.clean_run.size() > kMostTables) {
    tables.push_back("and " + plural(report.clean_run.size() - kMostTables, "more table"));
  }
  if (report.records == 0) {
    return join_present(tables, ", ");
  }
  return printable(fmt::format("{} in {} -> {}", plural(report.records, "record"),
                               plural(report.batches, "batch", "batches"),
                               tables.empty() ? "no rows" : join(tables, ", ")));
}

std::vector<const FaultResult*> chosen_results(const Report& report) {
  std::vector<const FaultResult*> chosen;
  for (const auto* results : {&report.scenarios, &report.faults}) {
    for (const FaultResult& result : *results) {
      if (result.verdict != Verdict::kOff) {
        chosen.push_back(&result);
      }
    }
  }
  return chosen;
}

std::string faults_off_text(const Report& report) {
  std::vector<std::string> names;
  for (const FaultResult& result : report.faults) {
    if (result.verdict == Verdict::kOff) {
      names.push_back(result.name);
    }
  }
  return join_present(names, ", ");
}

std::string next_faults_text(const Report& report) {
  return report.verdict != Verdict::kPass || report.would_apply.empty()
             ? ""
             : printable("these faults are off, and would apply: " + join(report.would_apply, ", "));
}

std::string unexercised_text(const Report& report) {
  return report.verdict != Verdict::kPass || report.unexercised.empty()
             ? ""
             : printable("not exercised by these records: " + join(report.unexercised, "; "));
}

std::string place_of(const CodeLine& line) { return fmt::format("{}:{}", printable(line.file), line.line); }

std::string result_text(const FaultResult& result) {
  if (result.verdict == Verdict::kSkipped) {
    return printable(result.reason.text);
  }
  const std::string counts = counts_text(result);
  const bool plainly_exhaustive = result.coverage.empty() && result.exhaustive && result.trials > 0;
  return join_present({result.reason.text, counts, result.untried > 0 ? fmt::format("{} untried", result.untried) : "",
                       plainly_exhaustive ? "exhaustive" : result.coverage},
                      "; ");
}

std::string recap_text(const Report& report) {
  constexpr std::array<std::pair<Verdict, std::string_view>, 4> kWords = {{{Verdict::kPass, "passed"},
                                                                           {Verdict::kFail, "failed"},
                                                                           {Verdict::kInconclusive, "inconclusive"},
                                                                           {Verdict::kSkipped, "skipped"}}};
  const std::vector<const FaultResult*> chosen = chosen_results(report);
  std::vector<std::string> tally;
  for (const auto& [verdict, word] : kWords) {
    if (const auto count = std::ranges::count(chosen, verdict, &FaultResult::verdict); count > 0) {
      tally.push_back(fmt::format("{} {}", count, word));
    }
  }
  std::string findings = report.findings.empty() ? "no findings" : plural(report.findings.size(), "finding");
  if (!report.accepted.empty()) {
    findings += fmt::format(" beside {} accepted", report.accepted.size());
  }
  return join_present(
      {findings, join(tally, ", "),
       fmt::format("{} in {}, seed {}", plural(report.runs, "run"), duration_text(report.seconds), report.seed),
       report.shard ? fmt::format("shard {} of {}", report.shard->index, report.shard->count) : "",
       report.interrupted ? "partial" : ""},
      "; ");
}

std::string savings_text(const Report& report) {
  std::vector<std::string> savings;
  for (const ReductionResult& reduction : report.reductions) {
    const auto counted = [](std::size_t count, std::string_view what) { return count > 0 ? plural(count, what) : ""; };
    const std::string saved = join_present({counted(reduction.points, "point"), counted(reduction.runs, "run"),
                                            counted(reduction.waits, "wait"), counted(reduction.starts, "start")},
                                           " and ");
    savings.push_back(saved.empty() ? "" : fmt::format("{} {}", reduction.name, saved));
  }
  const std::string all = join_present(savings, ", ");
  return all.empty() || report.audits == 0 ? all : fmt::format("{}; {} audited", all, plural(report.audits, "trial"));
}

std::vector<Note> doubts_of(const Report& report) {
  std::vector<Note> doubts = report.doubts;
  if (report.interrupted) {
    doubts.push_back({.text = "the check was interrupted, so this report is partial"});
  }
  const auto was_tried = [](const FaultResult* result) { return result->verdict != Verdict::kSkipped; };
  if (report.verdict == Verdict::kInconclusive && doubts.empty() &&
      std::ranges::none_of(chosen_results(report), was_tried)) {
    doubts.push_back({.text = "nothing was judged: every chosen fault was skipped"});
  }
  return doubts;
}

std::vector<Note> warnings_of(const Report& report) {
  std::vector<Note> warnings = report.warnings;
  std::map<std::string, std::vector<std::string>> off_by_reason;
  for (const ReductionResult& reduction : report.reductions) {
    if (!reduction.off.empty()) {
      off_by_reason[reduction.off].push_back(reduction.name);
    }
  }
  for (const auto& [reason, names] : off_by_reason) {
    warnings.push_back({fmt::format(
        "the {} turned off, which makes the check slower: {}",
        names.size() == 1 ? "shortcut " + names[0] + " was" : "shortcuts " + join(names, ", ") + " were", reason)});
  }
  // An entry may match in another shard, or in the part of the check that never ran.
  const bool whole = !report.interrupted && (!report.shard || report.shard->count == 1);
  for (const AcceptUse& use : report.accepts) {
    if (whole && !use.matched) {
      warnings.push_back({.text = fmt::format("the [[accept]] entry at {} matched nothing", use.entry),
                          .hint = "remove it if the bug is fixed"});
    }
  }
  return warnings;
}

std::string headline_of(const Finding& finding) {
  return join_present({finding.faults.empty() ? "no fault" : join(finding.faults, " + "), finding.summary}, ": ");
}

std::string extent_of(const Finding& finding, const Report& report) {
  std::vector<std::string> parts;
  if (finding.records < finding.original_records) {
    parts.push_back(fmt::format("{}, shrunk from {}", plural(finding.records, "record"), finding.original_records));
  } else if (finding.records > 0) {
    parts.push_back(plural(finding.records, "record"));
  }
  const auto fault = std::ranges::find(report.faults, finding.found_by, &FaultResult::name);
  if (fault != report.faults.end() && finding.points > 0) {
    parts.push_back(fmt::format("{} of {}", finding.points, tried_text(*fault)));
  } else if (std::ranges::count(report.scenarios, finding.found_by, &FaultResult::name) > 0) {
    parts.push_back("found by " + printable(finding.found_by));
  }
  if (finding.reproduced < finding.confirmations) {
    parts.push_back(fmt::format("came back in {} of {}", finding.reproduced, plural(finding.confirmations, "run")));
  }
  return join(parts, "; ");
}

std::string replay_command(const Finding& finding) {
  if (finding.scenario.empty()) {
    return {};
  }
  // A path that starts with a dash would be read as a flag.
  return printable("samesink replay " +
                   shell_quote((finding.scenario.starts_with('-') ? "./" : "") + finding.scenario));
}

std::vector<std::string> last_words(const Finding& finding) {
  constexpr std::ptrdiff_t kMostLines = 4;
  constexpr std::size_t kLongestLine = 300;
  if (finding.attempts.empty() || std::ranges::count(finding.symptoms, Symptom::kStuck) == 0) {
    return {};
  }
  std::vector<std::string> lines = printable_lines(trim(finding.attempts.back().output));
  lines.erase(lines.begin(), lines.end() - std::min(kMostLines, std::ssize(lines)));
  for (std::string& line : lines) {
    line = clip(line, kLongestLine);
  }
  return lines;
}

std::vector<FindingGroup> group_findings(const std::vector<Finding>& findings) {
  std::vector<FindingGroup> groups;
  for (const Finding& finding : findings) {
    const auto same = std::ranges::find_if(groups, [&](const FindingGroup& group) {
      const Finding& first = *group.simplest;
      return first.diagnosis && finding.diagnosis && first.diagnosis->pattern == finding.diagnosis->pattern &&
             first.table == finding.table;
    });
    if (same == groups.end()) {
      groups.push_back({.simplest = &finding});
    } else {
      same->alike.push_back(&finding);
    }
  }
  return groups;
}

std::vector<StoryStep> story_steps(const Finding& finding) {
  std::vector<StoryStep> steps;
  for (StoryLine line : finding.story) {
    line.text = printable(line.text);
    if (line.actor == Actor::kHarness) {
      steps.push_back({.line = std::move(line)});
      continue;
    }
    if (steps.empty()) {
      steps.push_back({.line = {.text = "two runs at once"}});
    }
    steps.back().race.push_back(std::move(line));
  }
  return steps;
}

std::vector<TextSpan> spans_of(std::string_view text) {
  std::vector<TextSpan> spans;
  while (!text.empty()) {
    const std::size_t open = text.find('`');
    const std::size_t close = open == std::string_view::npos ? open : text.find('`', open + 2);
    if (close == std::string_view::npos) {
      spans.push_back({.text = text});
      break;
    }
    spans.push_back({.text = text.substr(0, open)});
    spans.push_back({.text = text.substr(open + 1, close - open - 1), .is_code = true});
    text.remove_prefix(close + 1);
  }
  return spans;
}

std::string caption_of(const Difference& difference) {
  const std::string table = table_of(difference);
  switch (difference.symptom) {
    case Symptom::kStuck:
      return "stuck";
    case Symptom::kCorrupt:
      return table + " cannot be read";
    case Symptom::kAssertion:
      return fmt::format("the assertion \"{}\" is broken", table);
    case Symptom::kExposed:
      return difference.sink.empty() ? fmt::format("the assertion \"{}\" is broken for a moment", table)
                                     : fmt::format("readers can see {} half done", table);
    case Symptom::kDebris:
      return fmt::format("{} in {}: {}", plural(std::max<std::size_t>(difference.count, 1), "stray file"),
                         difference.sink, difference.table);
    default:
      return difference.count == 0
                 ? table + " differs"
                 : fmt::format("{} in {}", plural(difference.count, fmt::format("{} row", name_of(difference.symptom))),
                               table);
  }
}

std::string summarise(const Difference& difference) {
  const Symptom symptom = difference.symptom;
  const bool has_own_words = symptom == Symptom::kCorrupt || symptom == Symptom::kAssertion ||
                             symptom == Symptom::kDebris || symptom == Symptom::kExposed;
  if (has_own_words || !difference.rows.empty() || difference.note.empty()) {
    return caption_of(difference);
  }
  return fmt::format("{}: {}", symptom == Symptom::kStuck ? "stuck" : table_of(difference), difference.note);
}

}  // namespace samesink
