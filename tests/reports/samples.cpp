#include "tests/reports/samples.h"

#include <type_traits>

#include "reports/json_fields.h"

namespace samesink::test {
namespace {

using Outcome = PointResult::Outcome;

Value number(const std::string& digits) { return {Value::Kind::kExact, digits}; }

Finding killed_finding() {
  return {.id = "kill-3f2a",
          .faults = {"kill"},
          .symptoms = {Symptom::kDuplicate},
          .table = "warehouse.payments",
          .summary = "1 duplicate row in warehouse.payments",
          .records = 1,
          .original_records = 12,
          .found_by = "kill",
          .points = 9,
          .confirmations = 1,
          .reproduced = 1,
          .rank = {5, 14},
          .scenario = ".samesink/findings/kill-3f2a.toml",
          .scenario_text = "saved = true\n",
          .story = {{.text = "deliver record 4 (payment_id=p-04)"},
                    {.text = "run: killed after `warehouse: COMMIT`, before `write watermark.txt`", .is_fault = true},
                    {.text = "retry: exit 0"}},
          .differences = {{.symptom = Symptom::kDuplicate,
                           .sink = "warehouse",
                           .table = "payments",
                           .count = 1,
                           .columns = {"payment_id", "currency", "amount_cents"},
                           .rows = {{.cells = {Value::of_text("p-04"), Value::of_text("EUR"), number("1250")},
                                     .clean_count = 1,
                                     .count = 2}}}},
          .diagnosis = Diagnosis{.pattern = "checkpoint-after-data",
                                 .name = "checkpoint after its data",
                                 .cause = "The rows are committed before `watermark.txt` moves.",
                                 .remedy = "Commit the checkpoint with the rows."},
          .attempts = {{.step = 1,
                        .name = "run",
                        .ending = "killed",
                        .events = {{1, "create warehouse.db-journal"},
                                   {2, "write warehouse.db"},
                                   {3, "warehouse: COMMIT", "killed after"}},
                        .output = "loading 1 payment\n"},
                       {.step = 1,
                        .name = "retry",
                        .ending = "exit 0",
                        .events = {{4, "warehouse: COMMIT"}, {5, "write watermark.txt"}},
                        .events_omitted = 2,
                        .output = "loading 1 payment\ndone\n"}}};
}

Finding raced_finding() {
  return {.id = "concurrent-77b0",
          .faults = {"concurrent"},
          .symptoms = {Symptom::kChanged},
          .table = "warehouse.totals",
          .summary = "1 changed row in warehouse.totals",
          .records = 1,
          .original_records = 12,
          .found_by = "concurrent",
          .points = 4,
          .confirmations = 5,
          .reproduced = 3,
          .rank = {6, 2},
          .scenario = "my findings/concurrent-77b0.toml",
          .story = {{.text = "deliver record 1, and start two runs"},
                    {Actor::kRunA, "`read watermark.txt`"},
                    {Actor::kRunA, "paused", true},
                    {Actor::kRunB, "`warehouse: COMMIT`"},
                    {Actor::kRunA, "`warehouse: COMMIT`"},
                    {.text = "both: exit 0"}},
          .differences = {{.symptom = Symptom::kChanged,
                           .sink = "warehouse",
                           .table = "totals",
                           .count = 1,
                           .columns = {"currency", "cents"},
                           .rows = {{.cells = {Value::of_text("EUR"), number("2500")},
                                     .clean_cells = {Value::of_text("EUR"), number("1250")},
                                     .clean_count = 1,
                                     .count = 1}}}},
          .attempts = {{.step = 1,
                        .name = "run A",
                        .ending = "exit 0",
                        .events = {{1, "read watermark.txt", "paused after"}, {4, "warehouse: COMMIT"}}},
                       {.step = 1,
                        .name = "run B",
                        .ending = "exit 0",
                        .events = {{2, "read watermark.txt"}, {3, "warehouse: COMMIT"}}}}};
}

Finding outage_finding() {
  Finding finding = killed_finding();
  finding.id = "outage-09c1";
  finding.faults = {"outage"};
  finding.found_by = "outage";
  finding.points = 2;
  finding.rank = {8, 3};
  finding.scenario = ".samesink/findings/outage-09c1.toml";
  return finding;
}

Finding stuck_finding() {
  return {.id = "kill-b41e",
          .faults = {"kill"},
          .symptoms = {Symptom::kStuck},
          .summary = "stuck after 4 attempts",
          .found_by = "kill",
          .points = 3,
          .rank = {5, 1},
          .scenario = ".samesink/findings/kill-b41e.toml",
          .story = {{.text = "run: killed after `create job.lock`", .is_fault = true}, {.text = "retry: exit 1"}},
          .attempts = {{.step = 1, .name = "retry", .ending = "exit 1", .output = "job.lock exists\n"}},
          .accepted_because = "The runbook removes the lock."};
}

/// Overwrites every string that the JSON report holds.
struct Filler {
  std::string text;

  void operator()(const char* /*key*/, auto& member) const { fill(member); }
  void fill(std::string& member) const { member = text; }
  void fill(Value& value) const { value.text = text + value.text; }

  template <typename Item>
  void fill(std::optional<Item>& item) const {
    if (item) {
      fill(*item);
    }
  }

  template <typename Item>
  void fill(std::vector<Item>& items) const {
    for (Item& item : items) {
      fill(item);
    }
  }

  template <typename Item>
  void fill(Item& item) const {
    if constexpr (std::is_class_v<Item>) {
      report_fields::describe(item, *this);
    }
  }
};

}  // namespace

Report passed_report() {
  return {.verdict = Verdict::kPass,
          .version = "0.1.0",
          .spec = "samesink.toml",
          .command = "python3 load.py",
          .seed = 7,
          .runs = 31,
          .seconds = 4.2,
          .records = 12,
          .batches = 3,
          .clean_run = {{"warehouse.payments", 12}, {"warehouse.totals", 1}},
          .faults = {{.name = "rerun", .verdict = Verdict::kPass, .trials = 3, .exhaustive = true, .seconds = 0.2},
                     {.name = "lost-ack", .verdict = Verdict::kSkipped, .reason = {"no sink is a server"}},
                     {.name = "rebatch"},
                     {.name = "clock"}}};
}

Report failed_report() {
  Report report = passed_report();
  report.verdict = Verdict::kFail;
  report.scenarios = {{.name = "scenarios/twice.toml", .verdict = Verdict::kPass, .trials = 1, .seconds = 0.1}};
  const std::vector<FaultResult> failed = {
      {.name = "kill",
       .verdict = Verdict::kFail,
       .trials = 9,
       .points = 131,
       .states = 9,
       .failed = 9,
       .exhaustive = true,
       .seconds = 1.3,
       .strip = {{1, "before create job.lock", Outcome::kPass, 1},
                 {1, "after create job.lock", Outcome::kAccepted, 3},
                 {1, "after write warehouse.db", Outcome::kPass, 60},
                 {1, "after warehouse: COMMIT", Outcome::kFail, 9},
                 {2, "after write watermark.txt", Outcome::kPass, 58}}},
      {.name = "concurrent",
       .verdict = Verdict::kFail,
       .trials = 40,
       .failed = 4,
       .untried = 12,
       .coverage = "every one-switch schedule",
       .seconds = 2.1},
      {.name = "outage", .verdict = Verdict::kFail, .trials = 20, .points = 20, .failed = 2, .seconds = 0.5}};
  report.faults.insert(report.faults.begin() + 1, failed.begin(), failed.end());
  report.findings = {killed_finding(), raced_finding(), outage_finding()};
  report.accepted = {stuck_finding()};
  report.accepts = {{"samesink.toml:21 (kill, stuck)", true}, {"samesink.toml:26 (rerun)", false}};
  report.warnings = {{"a write to /var/log/load.log was refused", "[workspace]\nwritable = [\"/var/log/load.log\"]"}};
  return report;
}

Report error_report() {
  return {.verdict = Verdict::kError,
          .version = "0.1.0",
          .spec = "samesink.toml",
          .error = Note{"samesink.toml:9:8: unknown key \"mdoe\"", "did you mean \"mode\"?"}};
}

Report report_full_of(const std::string& text) {
  Report report = failed_report();
  report.findings.push_back(stuck_finding());
  report.doubts = {{}};
  report.scenarios.push_back({.verdict = Verdict::kInconclusive});
  const Filler filler{text};
  filler.fill(report);
  for (FaultResult& fault : report.faults) {
    const std::string name = fault.name;
    filler.fill(fault);
    fault.name = name;
  }
  return report;
}

std::string awkward_text() {
  return std::string(
             "::error::a <script>alert(1)</script> \"><img src=x> ]]> &amp; {{verdict}} | *b* [c](d) @e `f <i>` ``` "
             "\x1b[31m \xc2\x9b \xe2\x80\xae\xe2\x80\xac ##[group]g ##vso[h]\r\n::warning::i \xff\xc3\n# j ") +
         '\0' + " \\";
}

}  // namespace samesink::test
