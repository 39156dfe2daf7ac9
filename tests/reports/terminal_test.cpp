#include <gmock/gmock.h>

#include <regex>

#include "reports/render.h"
#include "reports/row_table.h"
#include "tests/reports/samples.h"
#include "tests/support/property.h"

namespace samesink::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr TableLimits kRoomy{.rows = 2, .cell_width = 20, .width = 100};

Difference changed(const Value& clean, const Value& now) {
  return {.count = 1, .columns = {"c"}, .rows = {{.cells = {now}, .clean_cells = {clean}}}};
}

TEST(Terminal, TellsAFailedCheck) {
  EXPECT_EQ(render_terminal(failed_report(), {}),
            R"(clean run: 12 records in 3 batches -> warehouse.payments (12 rows), warehouse.totals (1 row)

  pass     scenarios/twice.toml  0.1s  1 trial
  pass     rerun                 0.2s  3 trials; exhaustive
  FAIL     kill                  1.3s  9 of 131 points failed (9 distinct states); exhaustive
  FAIL     concurrent            2.1s  4 of 40 trials failed; 12 untried; every one-switch schedule
  FAIL     outage                0.5s  2 of 20 points failed
  skipped  lost-ack                    no sink is a server
  off      rebatch, clock

FAIL  kill: 1 duplicate row in warehouse.payments (1 record, shrunk from 12; 9 of 131 points)
  1. deliver record 4 (payment_id=p-04)
  2. run: killed after `warehouse: COMMIT`, before `write watermark.txt`
  3. retry: exit 0
      payment_id  currency  amount_cents  clean  now
      p-04        EUR       1250          1      2
  cause: checkpoint after its data. The rows are committed before `watermark.txt` moves.
  fix:   Commit the checkpoint with the rows.
  samesink replay .samesink/findings/kill-3f2a.toml
  the same cause also shows under:
      outage: 1 duplicate row in warehouse.payments  .samesink/findings/outage-09c1.toml

FAIL  concurrent: 1 changed row in warehouse.totals (1 record, shrunk from 12; 4 of 40 trials; came back in 3 of 5 runs)
  1. deliver record 1, and start two runs
      run A                | run B
      `read watermark.txt` |
      paused               |
                           | `warehouse: COMMIT`
      `warehouse: COMMIT`  |
  2. both: exit 0
  1 changed row in warehouse.totals (clean -> now):
      currency  cents
      EUR       1250 -> 2500
  samesink replay 'my findings/concurrent-77b0.toml'

accepted  kill: stuck after 4 attempts (3 of 131 points)
  because: The runbook removes the lock.
  samesink replay .samesink/findings/kill-b41e.toml

warning: a write to /var/log/load.log was refused
  hint: [workspace]
        writable = ["/var/log/load.log"]
warning: the [[accept]] entry at samesink.toml:26 (rerun) matched nothing
  hint: remove it if the bug is fixed

FAIL  3 findings beside 1 accepted; 2 passed, 3 failed, 1 skipped; 31 runs in 4.2s, seed 7
)");
}

TEST(Terminal, AnErrorIsItsMessageAndHint) {
  EXPECT_EQ(render_terminal(error_report(), {}),
            "error: samesink.toml:9:8: unknown key \"mdoe\"\n  hint: did you mean \"mode\"?\n");
}

TEST(Terminal, AFindingFromAScenarioNamesIt) {
  Report report = failed_report();
  report.findings[0].found_by = "scenarios/twice.toml";
  EXPECT_THAT(render_terminal(report, {}), HasSubstr("(1 record, shrunk from 12; found by scenarios/twice.toml)"));
}

TEST(Terminal, ColourChangesNothingElse) {
  const std::string coloured = render_terminal(failed_report(), {.colour = true});
  EXPECT_THAT(coloured, HasSubstr("\x1b[31m"));
  EXPECT_EQ(std::regex_replace(coloured, std::regex("\x1b\\[[0-9;]*m"), ""), render_terminal(failed_report(), {}));
}

TEST(Terminal, AnInterruptedCheckSaysThatItIsPartial) {
  Report report = passed_report();
  report.interrupted = true;
  report.accepts = {{"samesink.toml:3", false}};
  report.verdict = verdict_of(report);
  EXPECT_THAT(render_terminal(report, {}),
              AllOf(HasSubstr("INCONCLUSIVE"), HasSubstr("this report is partial"), Not(HasSubstr("matched nothing"))));
}

TEST(Verdict, NothingJudgedIsNoPass) {
  Report report = passed_report();
  EXPECT_EQ(exit_code_of(verdict_of(report)), 0);
  report.faults[0].verdict = Verdict::kSkipped;
  EXPECT_EQ(exit_code_of(verdict_of(report)), 3);
  EXPECT_EQ(exit_code_of(verdict_of(failed_report())), 1);
  EXPECT_EQ(exit_code_of(verdict_of(error_report())), 2);
}

TEST(RowTable, ValuesThatDifferNeverLookAlike) {
  const auto shown = [](const Value& clean, const Value& now) {
    return plain_text(row_table(changed(clean, now), kRoomy).rows[0][0]);
  };
  EXPECT_EQ(shown({Value::Kind::kExact, "1"}, Value::of_text("1")), "1 -> \"1\"");
  EXPECT_EQ(shown({Value::Kind::kExact, "1"}, Value::of_float(1)), "1 -> 1.0");
  EXPECT_EQ(shown({Value::Kind::kNull}, Value::of_text("NULL")), "NULL -> \"NULL\"");
  EXPECT_EQ(shown(Value::of_text("a"), Value::of_text("a ")), "a -> \"a \"");
  const std::string same(500, 'x');
  EXPECT_EQ(shown(Value::of_text(same + "1"), Value::of_text(same + "2")), "...xxxxx1 -> ...xxxxx2");
}

TEST(RowTable, ANarrowOneKeepsTheKeyAndTheChangeAndSaysWhatItLeavesOut) {
  const Value same = Value::of_text("unchanged");
  const Difference difference{.count = 3,
                              .columns = {"id", "name", "city", "total"},
                              .rows = {{.cells = {same, same, same, Value::of_text("2")},
                                        .clean_cells = {same, same, same, Value::of_text("1")}}}};
  const RowTable table = row_table(difference, {.rows = 2, .cell_width = 20, .width = 20});
  EXPECT_THAT(table.header, ElementsAre("id", "total"));
  EXPECT_EQ(table.left_out, "and 2 more rows; 2 columns not shown");
}

TEST(Printable, SpellsOutWhatWouldSteerAReader) {
  EXPECT_EQ(printable("Zoë 東京 a::b"), "Zoë 東京 a::b");
  EXPECT_EQ(printable("a\x1b[2J\n\xff"), "a\\x1b[2J\\n\\xff");
  EXPECT_EQ(printable("::error::x ##[group]"), ":\\:error::x ##\\[group]");
  EXPECT_EQ(clip("東京東京東京", 8), "東京...");
}

TEST(Printable, AnyBytesBecomeOneValidLineThatThenStaysAsItIs) {
  check_property([](const std::string& bytes) {
    const std::string shown = printable(bytes);
    RC_ASSERT(valid_utf8(shown) == shown);
    RC_ASSERT(shown.find('\n') == std::string::npos);
    RC_ASSERT(printable(shown) == shown);
    RC_ASSERT(display_width(clip(shown, 10)) <= 10U);
  });
}

}  // namespace
}  // namespace samesink::test
