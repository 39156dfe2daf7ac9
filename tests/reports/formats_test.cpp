// Each format is read back by a program that its users would read it with.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <pugixml.hpp>
#include <regex>

#include "adapters/os/subprocess.h"
#include "reports/render.h"
#include "reports/timeline.h"
#include "tests/reports/samples.h"
#include "tests/support/folder.h"

namespace samesink::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

ProgramResult read_with(std::vector<std::string> argv, const std::string& name, const std::string& text) {
  const Folder folder(Files{{name, text}});
  argv.push_back(folder / name);
  SpawnOptions options{.argv = std::move(argv)};
  options.environment["HOME"] = folder.path();
  return run_program(options);
}

ProgramResult validate(const std::string& json) {
  return read_with({"/usr/bin/python3", SAMESINK_SOURCE_DIR "/tests/reports/validate.py",
                    SAMESINK_SOURCE_DIR "/docs/report.schema.json"},
                   "report.json", json);
}

/// With raw HTML let through, so that any that slips in shows.
std::string markdown_as_html(const Report& report) {
  const ProgramResult result =
      read_with({"cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"}, "report.md",
                render_markdown(report));
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return result.output;
}

std::string page_in_browser(const Report& report) {
  const ProgramResult result =
      read_with({"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"},
                "report.html", render_html(report));
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return result.output;
}

/// The names of the elements in `html`, in order, but for those that text may rightly give rise to.
std::vector<std::string> elements_of(const std::string& html) {
  const std::regex tag("<([a-z0-9]+)");
  std::vector<std::string> names(std::sregex_token_iterator(html.begin(), html.end(), tag, 1), {});
  std::erase(names, "code");
  std::erase(names, "br");
  return names;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// "name" for a case that passed, and otherwise "name: element: message".
std::vector<std::string> junit_cases(const Report& report) {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(render_junit(report).c_str()));
  std::vector<std::string> cases;
  for (const pugi::xml_node test : document.child("testsuites").child("testsuite").children("testcase")) {
    const pugi::xml_node outcome = test.first_child();
    cases.push_back(test.attribute("name").value() +
                    (outcome ? fmt::format(": {}: {}", outcome.name(), outcome.attribute("message").value()) : ""));
  }
  return cases;
}

TEST(Json, MeetsThePublishedSchema) {
  Report shard = passed_report();
  shard.shard = Shard{2, 3, "f00d"};
  for (const Report& report : {failed_report(), shard, error_report(), report_full_of(awkward_text())}) {
    const ProgramResult result = validate(render_json(report));
    EXPECT_EQ(result.exit_code, 0) << result.errors;
  }
}

TEST(Json, SchemaRefusesAWrongValueAndAnUndescribedKey) {
  const std::string json = render_json(failed_report());
  EXPECT_THAT(validate(replaced(json, "\"duplicate\"", "\"doubled\"")).errors, HasSubstr("'doubled' is not one of"));
  EXPECT_THAT(validate(replaced(json, "\"trials\"", "\"new\": 1, \"trials\"")).errors,
              HasSubstr("'new' was unexpected"));
}

TEST(Json, ReadsBackAsTheSameReport) {
  for (const Report& report : {failed_report(), error_report(), report_full_of(awkward_text())}) {
    const Report read = parse_json_report(render_json(report), "report.json");
    EXPECT_EQ(render_json(read), render_json(report));
    EXPECT_EQ(render_terminal(read, {}), render_terminal(report, {}));
  }
}

TEST(Json, KeepsACellsBytesExactly) {
  const Report report = report_full_of(awkward_text());
  EXPECT_EQ(parse_json_report(render_json(report), "").findings[0].differences[0].rows[0].cells,
            report.findings[0].differences[0].rows[0].cells);
}

TEST(Json, WhatIsNotAReportIsRefusedByName) {
  const auto error_of = [](const std::string& text) {
    return user_error_of([&] { (void)parse_json_report(text, "a.json"); });
  };
  const std::string json = render_json(passed_report());
  EXPECT_THAT(error_of(json.substr(0, 80)), HasSubstr("a.json is not a samesink report"));
  EXPECT_THAT(error_of("[]"), HasSubstr("a.json is not a samesink report"));
  EXPECT_THAT(error_of(R"({"schema_version": 1})"), HasSubstr("it has no \"verdict\""));
  EXPECT_THAT(error_of(R"({"schema_version": 2})"), HasSubstr("has schema version 2"));
  EXPECT_THAT(error_of(replaced(json, "\"runs\": 31", "\"runs\": -1")), HasSubstr("-1 is negative"));
  EXPECT_THAT(error_of(std::string(100'000, '[')), HasSubstr("nested too deeply"));
}

TEST(Junit, HasACaseForEachFaultAndScenario) {
  EXPECT_THAT(junit_cases(failed_report()),
              ElementsAre("check", "scenario scenarios/twice.toml", "fault rerun",
                          "fault kill: failure: kill: 1 duplicate row in warehouse.payments",
                          "fault concurrent: failure: concurrent: 1 changed row in warehouse.totals",
                          "fault outage: failure: outage: 1 duplicate row in warehouse.payments",
                          "fault lost-ack: skipped: no sink is a server"));
  EXPECT_THAT(render_junit(failed_report()), AllOf(HasSubstr(R"(tests="7" failures="3" errors="0" skipped="1")"),
                                                   HasSubstr("samesink replay .samesink/findings/kill-3f2a.toml")));
}

TEST(Junit, OnlyTheSuiteCountsSkippedCases) {
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(render_junit(failed_report()).c_str()));

  EXPECT_FALSE(document.child("testsuites").attribute("skipped"));
  EXPECT_EQ(document.child("testsuites").child("testsuite").attribute("skipped").as_int(), 1);
}

TEST(Junit, ACheckThatCouldNotBeMadeIsACaseInError) {
  EXPECT_THAT(junit_cases(error_report()), ElementsAre("check: error: samesink.toml:9:8: unknown key \"mdoe\""));
}

TEST(Junit, AnInconclusiveCheckIsNeverGreen) {
  Report report = passed_report();
  report.verdict = Verdict::kInconclusive;
  report.doubts = {{"two clean runs differ"}};
  report.faults = {{.name = "kill", .verdict = Verdict::kInconclusive, .reason = {"tracing is forbidden"}}};
  EXPECT_THAT(junit_cases(report),
              ElementsAre("check: error: two clean runs differ", "fault kill: error: tracing is forbidden"));
}

TEST(Junit, AFindingWithNoFaultFailsTheCheckItself) {
  Report report = passed_report();
  report.findings = {{.symptoms = {Symptom::kAssertion}, .summary = "\"balanced\" does not hold"}};
  EXPECT_EQ(junit_cases(report).front(), "check: failure: no fault: \"balanced\" does not hold");
}

TEST(Junit, UsersTextStaysTextUnderUniqueNames) {
  const Report report = report_full_of(awkward_text());
  // Expat, unlike pugixml, refuses control characters and bytes that are not UTF-8.
  const ProgramResult parsed =
      read_with({"/usr/bin/python3", "-c",
                 "import sys, xml.etree.ElementTree as t; print(t.parse(sys.argv[1]).find('*').get('name'))"},
                "report.xml", render_junit(report));
  EXPECT_EQ(parsed.output, printable(awkward_text()) + "\n") << parsed.errors;
  const std::vector<std::string> cases = junit_cases(report);
  EXPECT_THAT(cases[2], testing::StartsWith("scenario " + printable(awkward_text()) + " (2)"));
}

TEST(Markdown, ShowsTheVerdictTheTableAndEachFinding) {
  EXPECT_THAT(markdown_as_html(failed_report()),
              AllOf(HasSubstr("<h2>samesink: FAIL for <code>samesink.toml</code></h2>"),
                    HasSubstr("<td><strong>FAIL</strong></td>\n<td>kill</td>\n<td>9 of 131 points failed"),
                    HasSubstr("<h3>kill: 1 duplicate row in <code>warehouse.payments</code></h3>"),
                    HasSubstr("samesink replay .samesink/findings/kill-3f2a.toml"),
                    HasSubstr("The runbook removes the lock.")));
  EXPECT_THAT(markdown_as_html(error_report()), HasSubstr("did you mean &quot;mode&quot;?"));
  Report cut_short = failed_report();
  cut_short.error = error_report().error;
  EXPECT_THAT(markdown_as_html(cut_short), HasSubstr("samesink replay"));
}

TEST(Markdown, UsersTextMakesNoMarkup) {
  const std::vector<std::string> plain = elements_of(markdown_as_html(report_full_of("plain")));
  for (const std::string& text :
       {awkward_text(), std::string("`a``b` www.example.com ~~c~~ \\| _d_ `e`<i> </details> #")}) {
    EXPECT_EQ(elements_of(markdown_as_html(report_full_of(text))), plain) << text;
  }
  const std::string outside_code =
      std::regex_replace(markdown_as_html(report_full_of("@team #12 :fire:")), std::regex("<code[^<]*</code>"), "");
  EXPECT_THAT(outside_code, AllOf(Not(HasSubstr("@team")), Not(HasSubstr("#12")), Not(HasSubstr(":fire:"))));
}

TEST(Markdown, StaysUnderAMebibyteAndSaysWhatIsLeftOut) {
  Report report = failed_report();
  report.findings[1].scenario_text = std::string(100'000, 'x');
  report.findings.resize(20, report.findings[1]);
  const std::string page = render_markdown(report);
  EXPECT_LT(page.size(), 1U << 20U);
  EXPECT_THAT(page, AllOf(HasSubstr("samesink: FAIL"), HasSubstr("Left out for size: 9 sections")));
}

TEST(Html, ShowsEveryPartOfAFindingAndNeedsNoOtherFile) {
  const std::string page = page_in_browser(failed_report());
  for (const char* part :
       {"<title>FAIL samesink.toml", "title=\"fail: step 1, after warehouse: COMMIT, and the next 8 points\"",
        "<mark><b>killed after</b> warehouse: COMMIT</mark>", "<th>step 1, run A</th><th>step 1, run B</th>",
        "<del>1250</del> → <ins>2500</ins>", "Cause: checkpoint after its data", "loading 1 payment\ndone",
        "href=\"#finding-3\"", "id=\"finding-3\"", "The runbook removes the lock."}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_FALSE(std::regex_search(page, std::regex("<script|<link|src=|url\\(|href=\"[^#]")));
}

TEST(Html, AnErrorIsAPageToo) {
  EXPECT_THAT(render_html(error_report()),
              AllOf(HasSubstr("ERROR"), HasSubstr("did you mean &quot;mode&quot;?"), Not(HasSubstr("<table"))));
}

TEST(Html, UsersTextMakesNoMarkup) {
  const std::string page = render_html(report_full_of(awkward_text()));
  EXPECT_EQ(elements_of(page), elements_of(render_html(report_full_of("plain"))));
  EXPECT_THAT(page,
              AllOf(HasSubstr("&lt;script&gt;alert(1)&lt;/script&gt; &quot;&gt;"), HasSubstr("&amp;amp; {{verdict}}")));
}

TEST(Timeline, InterleavesRunsAndFoldsRepeats) {
  const Finding finding{.attempts = {{1, "run A", "exit 0", {{1, "read a", "paused after"}, {4, "write a"}}},
                                     {2, "run B", "exit 1", {{2, "write a"}, {3, "write a"}}},
                                     {3, "run", "exit 0"}}};
  const std::vector<Scene> scenes = timeline_of(finding);
  ASSERT_EQ(scenes.size(), 2);
  std::vector<std::string> lines;
  for (const Moment& moment : scenes[0].moments) {
    lines.push_back(fmt::format("{} {} x{}", moment.lane, moment.label, moment.repeats));
  }
  EXPECT_THAT(lines, ElementsAre("0 read a x1", "1 write a x2", "1 exit 1 x1", "0 write a x1", "0 exit 0 x1"));
}

TEST(EveryFormat, IsSafeToPrintInATerminalOrACiLog) {
  const Report report = report_full_of(awkward_text());
  for (const std::string& text :
       {render_terminal(report, {}), render_terminal(report, {.width = 30}), render_json(report), render_junit(report),
        render_html(report), render_markdown(report)}) {
    EXPECT_EQ(valid_utf8(text), text);
    EXPECT_EQ(text.find_first_of(std::string("\x1b\r") + '\0'), std::string::npos);
    EXPECT_THAT(text, AllOf(Not(HasSubstr("\xc2\x9b")), Not(HasSubstr("\xe2\x80\xac"))));
    EXPECT_FALSE(std::regex_search(text, std::regex("(^|\n) *::|##[a-z]*\\[")));
  }
}

}  // namespace
}  // namespace samesink::test
