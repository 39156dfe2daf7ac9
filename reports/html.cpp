// Fills html_template.h. Mustache looks a missing key up in the enclosing object, so every object sets all its keys.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <kainjow/mustache.hpp>
#include <limits>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "reports/html_style.h"
#include "reports/html_template.h"
#include "reports/render.h"
#include "reports/row_table.h"
#include "reports/timeline.h"
#include "reports/wording.h"

namespace samesink {
namespace {

using Data = kainjow::mustache::data;
using List = kainjow::mustache::list;
using Object = kainjow::mustache::object;

/// For a section that is left out when it has no text.
Data if_any(const std::string& text) { return text.empty() ? Data(false) : Data(text); }

std::string block(std::string_view text) { return join(printable_lines(text), "\n"); }

std::string escaped(std::string_view text) { return kainjow::mustache::html_escape(std::string(text)); }

/// Printable text as HTML, with what stands in backquotes as code.
std::string prose(std::string_view text, bool is_fault = false) {
  std::string html;
  for (const TextSpan& span : spans_of(text)) {
    html += span.is_code ? fmt::format("<code>{}</code>", escaped(span.text)) : escaped(span.text);
  }
  return is_fault ? fmt::format("<mark>{}</mark>", html) : html;
}

List list_of(const auto& items, const auto& convert) {
  List list;
  for (const auto& item : items) {
    list.emplace_back(convert(item));
  }
  return list;
}

/// Requires that `finding` is one of the report's own. By position, since an id is free text.
std::string anchor_of(const Finding& finding, const Report& report) {
  const auto is_it = [&](const Finding& other) { return &other == &finding; };
  const auto found = std::ranges::find_if(report.findings, is_it);
  return found != report.findings.end()
             ? fmt::format("finding-{}", found - report.findings.begin() + 1)
             : fmt::format("accepted-{}", std::ranges::find_if(report.accepted, is_it) - report.accepted.begin() + 1);
}

List notes_of(const Report& report) {
  List notes;
  const auto add = [&](const char* label, Verdict verdict, const std::vector<Note>& some) {
    for (const Note& note : some) {
      std::vector<std::string> lines = printable_lines(note.text);
      std::ranges::transform(lines, lines.begin(), [](const std::string& line) { return prose(line); });
      notes.emplace_back(Object{{"label", label},
                                {"verdict", std::string(name_of(verdict))},
                                {"text", join(lines, "<br>")},
                                {"hint", if_any(block(note.hint))}});
    }
  };
  if (report.error) {
    add("Error", Verdict::kError, {*report.error});
  }
  add("Inconclusive", Verdict::kInconclusive, doubts_of(report));
  add("Warning", Verdict::kInconclusive, warnings_of(report));
  return notes;
}

/// A long strip joins neighbours of one outcome, so that it stays a few lines high.
List strip_of(const std::vector<PointResult>& points) {
  constexpr std::size_t kMostSeparate = 300;
  constexpr std::array<const char*, 4> kSigns = {"o", "X", "A", "?"};
  std::vector<PointResult> shown;
  for (const PointResult& point : points) {
    if (points.size() > kMostSeparate && !shown.empty() && shown.back().outcome == point.outcome) {
      shown.back().count += point.count;
    } else {
      shown.push_back(point);
    }
  }
  return list_of(shown, [&](const PointResult& point) {
    const auto outcome = static_cast<std::size_t>(point.outcome);
    const std::string more = point.count > 1 ? ", and the next " + plural(point.count - 1, "point") : "";
    return Object{{"outcome", std::string(kOutcomeNames.at(outcome))},
                  {"sign", kSigns.at(outcome)},
                  {"count", std::to_string(point.count)},
                  {"title", fmt::format("{}: step {}, {}{}", kOutcomeNames.at(outcome), point.step,
                                        printable(point.where), more)}};
  });
}

Object result_of(const FaultResult& result, const Report& report) {
  List links;
  for (const Finding& finding : report.findings) {
    if (finding.found_by == result.name) {
      links.emplace_back(Object{{"anchor", anchor_of(finding, report)}, {"summary", printable(finding.summary)}});
    }
  }
  return {{"verdict", std::string(name_of(result.verdict))},
          {"label", verdict_label(result.verdict)},
          {"name", printable(result.name)},
          {"text", prose(result_text(result))},
          {"hint", if_any(block(result.reason.hint))},
          {"time", result.verdict == Verdict::kSkipped ? "" : duration_text(result.seconds)},
          {"links", links},
          {"has_strip", !result.strip.empty()},
          {"strip", strip_of(result.strip)}};
}

Object story_step_of(const StoryStep& step) {
  const auto race_line = [](const StoryLine& line) {
    const std::string html = prose(line.text, line.is_fault);
    return Object{{"a", line.actor == Actor::kRunA ? html : ""}, {"b", line.actor == Actor::kRunB ? html : ""}};
  };
  return {{"text", prose(step.line.text, step.line.is_fault)},
          {"is_race", !step.race.empty()},
          {"race", list_of(step.race, race_line)}};
}

Object difference_of(const Difference& difference) {
  const RowTable table =
      row_table(difference, {.rows = 50, .cell_width = 120, .width = std::numeric_limits<std::size_t>::max()});
  const auto cell_of = [](const ShownCell& cell) {
    return Object{{"text", cell.text}, {"changed", cell.clean.has_value()}, {"clean", cell.clean.value_or("")}};
  };
  const auto row_of = [&](const std::vector<ShownCell>& row) { return Object{{"cells", list_of(row, cell_of)}}; };
  const bool shows_change = difference.symptom == Symptom::kChanged && !table.rows.empty();
  return {{"caption", table.caption + (shows_change ? " (clean → now)" : "")},
          {"note", if_any(table.note)},
          {"has_rows", !table.rows.empty()},
          {"header", list_of(table.header, std::identity())},
          {"rows", list_of(table.rows, row_of)},
          {"left_out", if_any(table.left_out)}};
}

Data diagnosis_of(const std::optional<Diagnosis>& diagnosis) {
  if (!diagnosis) {
    return false;
  }
  return Object{{"name", printable(diagnosis->name)},
                {"cause", prose(printable(diagnosis->cause))},
                {"remedy", prose(printable(diagnosis->remedy))},
                {"spec_line", if_any(block(diagnosis->spec_line))}};
}

Object code_line_of(const CodeLine& line) {
  return {{"effect", printable(line.effect)}, {"place", place_of(line)}, {"code", printable(line.code)}};
}

std::string attempt_title(const AttemptRecord& attempt) {
  return fmt::format("step {}, {}", attempt.step, printable(attempt.name));
}

std::string moment_html(const Moment& moment) {
  if (!moment.is_effect) {
    return fmt::format("<b>{}</b>", escaped(moment.label));
  }
  if (!moment.fault.empty()) {
    return fmt::format("<mark><b>{}</b> {}</mark>", escaped(moment.fault), escaped(moment.label));
  }
  return escaped(moment.label) + (moment.repeats > 1 ? fmt::format(" <small>&times;{}</small>", moment.repeats) : "");
}

Object scene_of(const Scene& scene) {
  const auto row_of = [&](const Moment& moment) {
    std::vector<std::string> cells(scene.lanes.size());
    cells[moment.lane] = moment_html(moment);
    return Object{{"cells", list_of(cells, std::identity())}};
  };
  return {{"lanes", list_of(scene.lanes, [](const AttemptRecord* lane) { return attempt_title(*lane); })},
          {"moments", list_of(scene.moments, row_of)}};
}

List outputs_of(const Finding& finding) {
  List outputs;
  for (const AttemptRecord& attempt : finding.attempts) {
    if (!attempt.output.empty()) {
      outputs.emplace_back(Object{{"title", "Output of " + attempt_title(attempt)}, {"text", block(attempt.output)}});
    }
  }
  return outputs;
}

Object finding_of(const FindingGroup& group, const Report& report) {
  constexpr std::size_t kMostMomentsUnfolded = 40;
  const Finding& finding = *group.simplest;
  const std::vector<Scene> scenes = timeline_of(finding);
  std::size_t moments = 0;
  for (const Scene& scene : scenes) {
    moments += scene.moments.size();
  }
  const auto brief_of = [&](const Finding* some) {
    return Object{{"anchor", anchor_of(*some, report)},
                  {"headline", headline_of(*some)},
                  {"scenario", if_any(block(some->scenario_text))},
                  {"replay", if_any(replay_command(*some))}};
  };
  Object object = brief_of(&finding);
  object.insert({{"extent", if_any(extent_of(finding, report))},
                 {"because", if_any(printable(finding.accepted_because))},
                 {"story", list_of(story_steps(finding), story_step_of)},
                 {"last_words", if_any(join(last_words(finding), "\n"))},
                 {"differences", list_of(finding.differences, difference_of)},
                 {"has_lines", !finding.lines.empty()},
                 {"lines", list_of(finding.lines, code_line_of)},
                 {"diagnosis", diagnosis_of(finding.diagnosis)},
                 {"has_timeline", !scenes.empty()},
                 {"short_timeline", moments <= kMostMomentsUnfolded},
                 {"scenes", list_of(scenes, scene_of)},
                 {"outputs", outputs_of(finding)},
                 {"has_alike", !group.alike.empty()},
                 {"alike", list_of(group.alike, brief_of)}});
  return object;
}

List parts_of(const Report& report) {
  List parts;
  const auto add = [&](const char* heading, const List& findings) {
    if (!findings.empty()) {
      parts.emplace_back(Object{{"heading", heading}, {"findings", findings}});
    }
  };
  add("Findings",
      list_of(group_findings(report.findings), [&](const FindingGroup& group) { return finding_of(group, report); }));
  add("Accepted findings",
      list_of(report.accepted, [&](const Finding& finding) { return finding_of({.simplest = &finding}, report); }));
  return parts;
}

}  // namespace

std::string render_html(const Report& report) {
  const std::vector<const FaultResult*> results = chosen_results(report);
  const Object page = {
      {"style", std::string(kHtmlStyle)},
      {"verdict", std::string(name_of(report.verdict))},
      {"label", overall_label(report.verdict)},
      {"spec", printable(report.spec)},
      {"version", printable(report.version)},
      {"recap", if_any(report.error ? "" : recap_text(report))},
      {"command", if_any(printable(report.command))},
      {"clean_run", if_any(clean_run_text(report))},
      {"notes", notes_of(report)},
      {"has_results", !results.empty()},
      {"results", list_of(results, [&](const FaultResult* result) { return result_of(*result, report); })},
      {"any_strip", std::ranges::any_of(results, [](const FaultResult* result) { return !result->strip.empty(); })},
      {"off", if_any(faults_off_text(report))},
      {"unexercised", if_any(unexercised_text(report))},
      {"parts", parts_of(report)}};
  kainjow::mustache::mustache page_template{std::string(kHtmlTemplate)};
  std::string html = page_template.render(Data(page));
  require(page_template.is_valid(), page_template.error_message());
  return html;
}

}  // namespace samesink
