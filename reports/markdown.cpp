// GitHub-flavoured Markdown. Anything but a plain word stands in a code span or a fenced block: backslashes would stop
// markup, but not mentions, issue references, emoji or bare links.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "adapters/base/text.h"
#include "reports/render.h"
#include "reports/terminal.h"
#include "reports/wording.h"

namespace samesink {
namespace {

// GitHub drops a step summary that is over 1 MiB.
constexpr std::size_t kMostBytes = 1'000'000;
constexpr std::size_t kLongestProse = 2'000;

/// A run of backquotes that nothing in `text` can close.
std::string fence_for(std::string_view text, std::size_t shortest) {
  std::size_t run = 0;
  for (const char character : text) {
    run = character == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  std::string fence(shortest, '`');
  return fence;
}

std::string fenced(std::string_view text) {
  return fmt::format("{0}text\n{1}{2}{0}\n\n", fence_for(text, 3), text, text.ends_with('\n') ? "" : "\n");
}

void append_code(std::string& line, std::string_view text) {
  const std::string fence = fence_for(text, 1);
  // Two spans that touched would share their backquotes.
  line += fmt::format("{3}{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text, line.ends_with('`') ? " " : "");
}

bool is_plain(std::string_view word) {
  word = word.substr(0, word.find_last_not_of(".:") + 1);
  return !glob_matches("*[Gg][Hh]-[0-9]*", std::string(word)) && std::ranges::all_of(word, [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 || (character & 0x80) != 0 ||
           std::string_view(",;()'\"-").find(character) != std::string_view::npos;
  });
}

/// Printable text, for anywhere in a line but its start.
std::string markdown_prose(std::string_view text) {
  const std::string clipped = clip(text, kLongestProse);
  std::string line;
  for (TextSpan span : spans_of(clipped)) {
    if (span.is_code) {
      append_code(line, span.text);
      continue;
    }
    while (!span.text.empty()) {
      const std::string_view word = span.text.substr(0, std::max<std::size_t>(1, span.text.find(' ')));
      span.text.remove_prefix(word.size());
      const std::size_t stem = word.find_last_not_of(".,;:") + 1;
      if (word == " " || word == "->" || is_plain(word)) {
        line += word;
      } else {
        append_code(line, word.substr(0, stem == 0 ? word.size() : stem));
        line += stem == 0 ? "" : word.substr(stem);
      }
    }
  }
  return line;
}

/// In a table, even a code span's pipes must be escaped.
std::string cell(std::string_view text) {
  std::string escaped;
  for (const char character : markdown_prose(text)) {
    escaped += character == '|' ? "\\|" : std::string(1, character);
  }
  return escaped;
}

std::string note_block(std::string_view label, const Note& note) {
  return fmt::format("**{}:** {}\n\n{}", label, markdown_prose(join(printable_lines(note.text), " ")),
                     note.hint.empty() ? "" : fenced(join(printable_lines(note.hint), "\n")));
}

std::string results_block(const Report& report) {
  const std::vector<const FaultResult*> results = chosen_results(report);
  if (results.empty()) {
    return {};
  }
  std::string table = "| verdict | fault or scenario | result | time |\n| --- | --- | --- | ---: |\n";
  for (const FaultResult* result : results) {
    const bool calm = result->verdict == Verdict::kPass || result->verdict == Verdict::kSkipped;
    table += fmt::format("| {0}{1}{0} | {2} | {3} | {4} |\n", calm ? "" : "**", verdict_label(result->verdict),
                         cell(printable(result->name)), cell(result_text(*result)),
                         result->verdict == Verdict::kSkipped ? "" : duration_text(result->seconds));
  }
  const std::string off = faults_off_text(report);
  const std::string gaps = unexercised_text(report);
  return table + (off.empty() ? "\n" : fmt::format("\nNot chosen: {}.\n\n", markdown_prose(off))) +
         (gaps.empty() ? "" : fmt::format("Data: {}.\n\n", markdown_prose(gaps)));
}

std::string scenario_block(const Finding& finding) {
  return finding.scenario_text.empty() ? ""
                                       : fmt::format("<details><summary>Scenario file</summary>\n\n{}</details>\n\n",
                                                     fenced(join(printable_lines(finding.scenario_text), "\n")));
}

std::string finding_block(const FindingGroup& group, const Report& report) {
  const Finding& finding = *group.simplest;
  std::string block = fmt::format("### {}\n\n{}{}", markdown_prose(headline_of(finding)),
                                  fenced(render_finding_text(finding, report)), scenario_block(finding));
  for (const Finding* alike : group.alike) {
    block +=
        fmt::format("The same cause shows under {}\n\n{}", markdown_prose(headline_of(*alike)), scenario_block(*alike));
  }
  return block;
}

std::vector<std::string> opening_of(const Report& report) {
  if (report.error) {
    return {note_block("Error", *report.error)};
  }
  const std::string clean_run = clean_run_text(report);
  std::vector<std::string> blocks = {
      fmt::format("**Result:** {}\n\n", recap_text(report)),
      clean_run.empty() ? "" : fmt::format("**Clean run:** {}\n\n", markdown_prose(clean_run))};
  for (const Note& doubt : doubts_of(report)) {
    blocks.push_back(note_block("Inconclusive", doubt));
  }
  blocks.push_back(results_block(report));
  for (const FaultResult* result : chosen_results(report)) {
    if (result->verdict == Verdict::kInconclusive && !result->reason.hint.empty()) {
      blocks.push_back(note_block("Inconclusive", {result->name + ": " + result->reason.text, result->reason.hint}));
    }
  }
  return blocks;
}

std::vector<std::string> blocks_of(const Report& report) {
  std::vector<std::string> blocks = opening_of(report);
  for (const FindingGroup& group : group_findings(report.findings)) {
    blocks.push_back(finding_block(group, report));
  }
  for (const Finding& finding : report.accepted) {
    blocks.push_back(fmt::format("**Accepted:** {}, because: {}\n\n{}", markdown_prose(headline_of(finding)),
                                 markdown_prose(printable(finding.accepted_because)), scenario_block(finding)));
  }
  for (const Note& warning : warnings_of(report)) {
    blocks.push_back(note_block("Warning", warning));
  }
  return blocks;
}

}  // namespace

std::string render_markdown(const Report& report) {
  std::string page = fmt::format("## samesink: {}{}{}\n\n", overall_label(report.verdict),
                                 report.spec.empty() ? "" : " for ", markdown_prose(printable(report.spec)));
  std::size_t left_out = 0;
  for (const std::string& block : blocks_of(report)) {
    if (page.size() + block.size() <= kMostBytes) {
      page += block;
    } else {
      ++left_out;
    }
  }
  if (left_out > 0) {
    page += fmt::format("Left out for size: {}. The JSON and HTML reports have everything.\n\n",
                        plural(left_out, "section"));
  }
  return page;
}

}  // namespace samesink
