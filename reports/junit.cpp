// One test case for each scenario and chosen fault, and one for the check as a whole. Their names hold nothing that
// a run finds, so a CI server can follow each from build to build.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "adapters/base/text.h"
#include "reports/render.h"
#include "reports/terminal.h"
#include "reports/wording.h"

namespace samesink {
namespace {

struct Case {
  std::string name;
  Verdict verdict = Verdict::kPass;
  std::string message;
  std::string details;
  double seconds = 0;
};

std::string note_text(const Note& note) {
  return join(printable_lines(note.hint.empty() ? note.text : fmt::format("{}\nhint: {}", note.text, note.hint)),
              "\n") +
         '\n';
}

/// Fails the case with those of the report's findings that `belongs` picks, if there are any.
void add_findings(Case& test, const Report& report, const auto& belongs) {
  std::vector<std::string> headlines;
  for (const Finding& finding : report.findings) {
    if (belongs(finding)) {
      headlines.push_back(headline_of(finding));
      test.details += (test.details.empty() ? "" : "\n") + render_finding_text(finding, report);
    }
  }
  if (!headlines.empty()) {
    test.verdict = Verdict::kFail;
    test.message = join(headlines, "; ");
  }
}

Case case_of(std::string_view kind, const FaultResult& result, const Report& report) {
  Case test{.name = fmt::format("{} {}", kind, printable(result.name)),
            .verdict = result.verdict,
            .message = result_text(result),
            .details = result.reason.hint.empty() ? "" : note_text(result.reason),
            .seconds = result.seconds};
  add_findings(test, report, [&](const Finding& finding) {
    return finding.found_by == result.name ||
           (result.verdict == Verdict::kFail && finding.faults == std::vector{result.name});
  });
  return test;
}

/// Whatever fails the check and is no fault's own: an error, a doubt, an assertion that the clean run breaks.
Case whole_check(const Report& report) {
  Case test{.name = "check"};
  const std::vector<Note> notes = report.error ? std::vector{*report.error} : doubts_of(report);
  if (!notes.empty()) {
    test.verdict = report.error ? Verdict::kError : Verdict::kInconclusive;
    test.message = printable(notes.front().text);
  }
  for (const Note& note : notes) {
    test.details += note_text(note);
  }
  const std::vector<const FaultResult*> chosen = chosen_results(report);
  add_findings(test, report, [&](const Finding& finding) {
    return std::ranges::count(chosen, finding.found_by, &FaultResult::name) == 0;
  });
  return test;
}

std::vector<Case> cases_of(const Report& report) {
  std::vector<Case> cases = {whole_check(report)};
  for (const FaultResult& scenario : report.scenarios) {
    cases.push_back(case_of("scenario", scenario, report));
  }
  for (const FaultResult& fault : report.faults) {
    if (fault.verdict != Verdict::kOff) {
      cases.push_back(case_of("fault", fault, report));
    }
  }
  std::map<std::string, int> uses;
  for (Case& test : cases) {
    if (const int use = ++uses[test.name]; use > 1) {
      test.name += fmt::format(" ({})", use);
    }
  }
  return cases;
}

/// The element that marks such a case, or nothing for one that passed. What was not judged must not look green.
std::string_view element_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kPass:
      return "";
    case Verdict::kFail:
      return "failure";
    case Verdict::kSkipped:
    case Verdict::kOff:
      return "skipped";
    default:
      return "error";
  }
}

void set(pugi::xml_node node, const char* name, const std::string& value) {
  node.append_attribute(name).set_value(value.c_str());
}

void set_totals(pugi::xml_node node, const std::vector<Case>& cases, double seconds) {
  const auto count = [&](std::string_view element) {
    return std::to_string(
        std::ranges::count(cases, element, [](const Case& test) { return element_of(test.verdict); }));
  };
  set(node, "tests", std::to_string(cases.size()));
  set(node, "failures", count("failure"));
  set(node, "errors", count("error"));
  // Jenkins' schema, junit-10.xsd, has no such attribute on the root.
  if (node.parent() != node.root()) {
    set(node, "skipped", count("skipped"));
  }
  set(node, "time", fmt::format("{:.3f}", seconds));
}

void add_case(pugi::xml_node suite, const std::string& suite_name, const Case& test) {
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "classname", suite_name);
  set(node, "name", test.name);
  set(node, "time", fmt::format("{:.3f}", test.seconds));
  if (const std::string element(element_of(test.verdict)); !element.empty()) {
    pugi::xml_node outcome = node.append_child(element.c_str());
    set(outcome, "message", test.message);
    if (element != "skipped") {
      set(outcome, "type", std::string(name_of(test.verdict)));
    }
    if (!test.details.empty()) {
      outcome.text().set(test.details.c_str());
    }
  }
}

}  // namespace

std::string render_junit(const Report& report) {
  const std::vector<Case> cases = cases_of(report);
  const std::string suite_name = report.spec.empty() ? "samesink" : printable(report.spec);
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  set(suites, "name", "samesink");
  set_totals(suites, cases, report.seconds);
  pugi::xml_node suite = suites.append_child("testsuite");
  set(suite, "name", suite_name);
  set_totals(suite, cases, report.seconds);
  for (const Case& test : cases) {
    add_case(suite, suite_name, test);
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace samesink
