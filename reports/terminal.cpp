#include "reports/terminal.h"

#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"
#include "reports/render.h"
#include "reports/row_table.h"
#include "reports/wording.h"

namespace samesink {
namespace {

using Ink = fmt::text_style;

constexpr Ink kBold = fmt::emphasis::bold;
constexpr Ink kFaint = fmt::emphasis::faint;
constexpr Ink kRed = fmt::fg(fmt::terminal_color::red);
constexpr Ink kGreen = fmt::fg(fmt::terminal_color::green);
constexpr Ink kYellow = fmt::fg(fmt::terminal_color::yellow);
constexpr Ink kCyan = fmt::fg(fmt::terminal_color::cyan);

constexpr std::size_t kNarrowest = 24;
constexpr std::size_t kDetailIndent = 6;

Ink ink_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kPass:
      return kGreen;
    case Verdict::kFail:
    case Verdict::kError:
      return kRed | kBold;
    case Verdict::kInconclusive:
      return kYellow | kBold;
    default:
      return kFaint;
  }
}

/// Printable text in one ink, padded to `width` where something follows it.
struct Piece {
  std::string text;
  Ink ink;
  std::size_t width = 0;
};

Piece gap(std::size_t width) { return {.width = width}; }

/// Lines of pieces, which is all that knows about colour and the terminal's width.
class Screen {
 public:
  explicit Screen(const TerminalStyle& style) : style_(style) {}

  [[nodiscard]] std::size_t room_after(std::size_t indent) const {
    return std::max(style_.width, indent + kNarrowest) - indent;
  }

  void line(const std::vector<Piece>& pieces) {
    std::size_t padding = 0;
    for (const Piece& piece : pieces) {
      if (!piece.text.empty()) {
        text_.append(std::exchange(padding, 0), ' ');
        text_ += style_.colour ? fmt::format(piece.ink, "{}", piece.text) : piece.text;
      }
      padding += piece.width - std::min(piece.width, display_width(piece.text));
    }
    text_ += '\n';
  }

  /// Wraps `body` so that it hangs to the right of `lead`.
  void paragraph(std::vector<Piece> lead, std::string_view body, const Ink& ink = {}) {
    std::size_t indent = 0;
    for (const Piece& piece : lead) {
      indent += std::max(piece.width, display_width(piece.text));
    }
    for (std::string& part : wrap(body, room_after(indent))) {
      lead.push_back({std::move(part), ink});
      line(lead);
      lead = {gap(indent)};
    }
  }

  void new_section() {
    if (!text_.empty()) {
      text_ += '\n';
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  TerminalStyle style_;
  std::string text_;
};

/// Never wrapped: a hint may be a line to paste.
void show_hint(Screen& screen, const std::string& hint, std::size_t indent) {
  Piece label{"hint: ", kCyan};
  for (std::string& line : printable_lines(hint)) {
    screen.line({gap(indent), label, {std::move(line)}});
    label = gap(std::max(label.width, label.text.size()));
  }
}

void show_note(Screen& screen, Piece label, const Note& note) {
  for (std::string& line : printable_lines(note.text)) {
    screen.line({label, {std::move(line)}});
    label = gap(2);
  }
  show_hint(screen, note.hint, 2);
}

void show_results(Screen& screen, const Report& report) {
  // A longer name, such as a scenario's path, gets a line to itself.
  constexpr std::size_t kLongestName = 32;
  const std::vector<const FaultResult*> results = chosen_results(report);
  std::size_t verdict_width = verdict_label(Verdict::kPass).size() + kColumnGap;
  std::size_t name_width = 0;
  std::size_t time_width = 0;
  for (const FaultResult* result : results) {
    const std::size_t name = display_width(printable(result->name));
    verdict_width = std::max(verdict_width, verdict_label(result->verdict).size() + kColumnGap);
    name_width = std::max(name_width, name <= kLongestName ? name + kColumnGap : 0);
    time_width = std::max(time_width, duration_text(result->seconds).size());
  }
  for (const FaultResult* result : results) {
    const bool skipped = result->verdict == Verdict::kSkipped;
    std::vector<Piece> lead = {gap(2),
                               {verdict_label(result->verdict), ink_of(result->verdict), verdict_width},
                               {printable(result->name), skipped ? kFaint : Ink{}, name_width}};
    if (display_width(lead.back().text) > kLongestName) {
      screen.line(lead);
      lead = {gap(2 + verdict_width + name_width)};
    }
    const std::string time = skipped ? "" : fmt::format("{:>{}}", duration_text(result->seconds), time_width);
    lead.push_back({time, kFaint, time_width + kColumnGap});
    screen.paragraph(lead, result_text(*result), skipped ? kFaint : Ink{});
    show_hint(screen, result->reason.hint, 2 + verdict_width);
  }
  if (const std::string off = faults_off_text(report); !off.empty()) {
    screen.paragraph({gap(2), {verdict_label(Verdict::kOff), kFaint, verdict_width}}, off, kFaint);
  }
  if (const std::string saved = savings_text(report); !saved.empty()) {
    screen.paragraph({gap(2), {"saved", kFaint, verdict_width}}, saved, kFaint);
  }
  if (const std::string gaps = unexercised_text(report); !gaps.empty()) {
    screen.paragraph({gap(2), {"data", kCyan, verdict_width}}, gaps);
  }
  if (const std::string next = next_faults_text(report); !next.empty()) {
    screen.paragraph({gap(2), {"next", kCyan, verdict_width}}, next);
  }
}

void show_race(Screen& screen, const std::vector<StoryLine>& race) {
  const std::size_t room = screen.room_after(kDetailIndent);
  std::size_t left = kNarrowest / 2;
  for (const StoryLine& line : race) {
    if (line.actor == Actor::kRunA) {
      left = std::max(left, std::min(display_width(line.text), room / 2));
    }
  }
  const auto row = [&](const Piece& run_a, const Piece& run_b) {
    screen.line({gap(kDetailIndent), {run_a.text, run_a.ink, left}, {" |", kFaint}, gap(1), run_b});
  };
  row({"run A", kBold}, {"run B", kBold});
  for (const StoryLine& line : race) {
    const bool is_a = line.actor == Actor::kRunA;
    for (std::string& part : wrap(line.text, is_a ? left : room - left - 3)) {
      const Piece piece{std::move(part), line.is_fault ? kYellow : Ink{}};
      row(is_a ? piece : Piece{}, is_a ? Piece{} : piece);
    }
  }
}

void show_story(Screen& screen, const Finding& finding) {
  std::size_t number = 0;
  for (const StoryStep& step : story_steps(finding)) {
    screen.paragraph({{fmt::format("{:>3}. ", ++number)}}, step.line.text, step.line.is_fault ? kYellow : Ink{});
    if (!step.race.empty()) {
      show_race(screen, step.race);
    }
  }
  for (std::string& line : last_words(finding)) {
    screen.line({gap(kDetailIndent), {"> ", kFaint}, {std::move(line)}});
  }
}

void show_rows(Screen& screen, const RowTable& table) {
  const std::vector<std::size_t> widths = column_widths(table);
  std::vector<Piece> header = {gap(kDetailIndent)};
  for (std::size_t i = 0; i < widths.size(); ++i) {
    header.push_back({table.header[i], kBold, widths[i] + kColumnGap});
  }
  screen.line(header);
  for (const std::vector<ShownCell>& row : table.rows) {
    std::vector<Piece> cells = {gap(kDetailIndent)};
    for (std::size_t i = 0; i < widths.size(); ++i) {
      cells.push_back({plain_text(row[i]), row[i].clean ? kRed : Ink{}, widths[i] + kColumnGap});
    }
    screen.line(cells);
  }
  if (!table.left_out.empty()) {
    screen.line({gap(kDetailIndent), {table.left_out, kFaint}});
  }
}

void show_differences(Screen& screen, const Finding& finding) {
  constexpr std::size_t kMostTables = 4;
  const TableLimits limits{.rows = 6, .cell_width = 40, .width = screen.room_after(kDetailIndent)};
  for (std::size_t i = 0; i < std::min(kMostTables, finding.differences.size()); ++i) {
    const Difference& difference = finding.differences[i];
    const RowTable table = row_table(difference, limits);
    if (difference.symptom == Symptom::kChanged && !table.rows.empty()) {
      screen.paragraph({gap(2)}, table.caption + " (clean -> now):");
    } else if (finding.differences.size() > 1) {
      screen.paragraph({gap(2)}, table.caption + (table.rows.empty() && table.note.empty() ? "" : ":"));
    }
    if (!table.note.empty()) {
      screen.paragraph({gap(kDetailIndent)}, table.note);
    }
    if (!table.rows.empty()) {
      show_rows(screen, table);
    }
  }
  if (finding.differences.size() > kMostTables) {
    screen.line({gap(2), {"and " + plural(finding.differences.size() - kMostTables, "more difference"), kFaint}});
  }
}

void show_code(Screen& screen, const std::vector<CodeLine>& lines) {
  std::size_t width = 0;
  std::ranges::for_each(lines, [&](const CodeLine& line) { width = std::max(width, display_width(place_of(line))); });
  for (const CodeLine& line : lines) {
    screen.paragraph(
        {gap(2), {&line == lines.data() ? "code:" : "", kBold, 7}, {place_of(line), kCyan, width + kColumnGap}},
        printable(line.code));
  }
}

void show_diagnosis(Screen& screen, const Diagnosis& diagnosis) {
  screen.paragraph({gap(2), {"cause: ", kBold}}, printable(fmt::format("{}. {}", diagnosis.name, diagnosis.cause)));
  screen.paragraph({gap(2), {"fix:   ", kBold}}, printable(diagnosis.remedy));
  for (std::string& line : printable_lines(diagnosis.spec_line)) {
    screen.line({gap(9), {std::move(line), kCyan}});
  }
}

std::string headline_and_extent(const Finding& finding, const Report& report) {
  const std::string extent = extent_of(finding, report);
  return extent.empty() ? headline_of(finding) : fmt::format("{} ({})", headline_of(finding), extent);
}

void show_replay(Screen& screen, const Finding& finding) {
  if (const std::string command = replay_command(finding); !command.empty()) {
    screen.line({gap(2), {command, kCyan}});
  }
}

void show_finding(Screen& screen, const Finding& finding, const Report& report) {
  screen.paragraph({{"FAIL", ink_of(Verdict::kFail), kDetailIndent}}, headline_and_extent(finding, report), kBold);
  show_story(screen, finding);
  show_differences(screen, finding);
  show_code(screen, finding.lines);
  if (finding.diagnosis) {
    show_diagnosis(screen, *finding.diagnosis);
  }
  show_replay(screen, finding);
}

void show_findings(Screen& screen, const Report& report) {
  for (const FindingGroup& group : group_findings(report.findings)) {
    screen.new_section();
    show_finding(screen, *group.simplest, report);
    if (!group.alike.empty()) {
      screen.line({gap(2), {"the same cause also shows under:", kBold}});
    }
    for (const Finding* alike : group.alike) {
      screen.line({gap(kDetailIndent), {headline_of(*alike)}, gap(kColumnGap), {printable(alike->scenario), kFaint}});
    }
  }
  for (const Finding& finding : report.accepted) {
    screen.new_section();
    screen.paragraph({{"accepted", kYellow}, gap(kColumnGap)}, headline_and_extent(finding, report));
    screen.paragraph({gap(2), {"because: ", kBold}}, printable(finding.accepted_because));
    show_replay(screen, finding);
  }
}

void show_notes(Screen& screen, const Piece& label, const std::vector<Note>& notes) {
  if (!notes.empty()) {
    screen.new_section();
  }
  for (const Note& note : notes) {
    show_note(screen, label, note);
  }
}

}  // namespace

std::string render_finding_text(const Finding& finding, const Report& report) {
  Screen screen({});
  show_finding(screen, finding, report);
  return screen.text();
}

std::string render_news(const Finding& finding, const TerminalStyle& style) {
  Screen screen(style);
  screen.line({{"found", ink_of(Verdict::kFail)},
               gap(1),
               {headline_of(finding)},
               gap(kColumnGap),
               {printable(finding.scenario), kFaint}});
  return screen.text();
}

std::string render_terminal(const Report& report, const TerminalStyle& style) {
  Screen screen(style);
  if (report.error) {
    // What was seen before the error still stands.
    show_findings(screen, report);
    show_notes(screen, {"inconclusive: ", ink_of(Verdict::kInconclusive)}, report.doubts);
    screen.new_section();
    show_note(screen, {"error: ", ink_of(Verdict::kError)}, *report.error);
    return screen.text();
  }
  if (const std::string clean_run = clean_run_text(report); !clean_run.empty()) {
    screen.paragraph({{"clean run: ", kBold}}, clean_run);
  }
  screen.new_section();
  show_results(screen, report);
  show_findings(screen, report);
  show_notes(screen, {"warning: ", kYellow}, warnings_of(report));
  show_notes(screen, {"inconclusive: ", ink_of(Verdict::kInconclusive)}, doubts_of(report));
  screen.new_section();
  screen.line({{overall_label(report.verdict), ink_of(report.verdict) | kBold}, gap(kColumnGap), {recap_text(report)}});
  return screen.text();
}

}  // namespace samesink
