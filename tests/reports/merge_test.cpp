#include <gmock/gmock.h>

#include "adapters/os/files.h"
#include "reports/render.h"
#include "tests/reports/samples.h"
#include "tests/support/folder.h"

namespace samesink::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using Outcome = PointResult::Outcome;

/// A shard that tried the point of its own number, of three.
Report shard(std::size_t index, Verdict verdict = Verdict::kPass) {
  const bool fails = verdict == Verdict::kFail;
  Report report = passed_report();
  report.shard = Shard{index, 3, "f00d"};
  FaultResult kill{.name = "kill",
                   .verdict = verdict,
                   .trials = 1,
                   .points = 1,
                   .states = 1,
                   .failed = fails ? 1U : 0U,
                   .exhaustive = true,
                   .strip = {{1, "before a"}, {1, "after a"}, {1, "after b"}}};
  kill.strip.at(index - 1).outcome = fails ? Outcome::kFail : Outcome::kPass;
  report.faults = {kill, {.name = "lost-ack", .verdict = Verdict::kSkipped}, {.name = "clock"}};
  if (fails) {
    report.findings = {{.id = "kill-1", .faults = {"kill"}, .found_by = "kill", .points = 1, .rank = {index}}};
  }
  report.accepts = {{"samesink.toml:3", index == 2}};
  report.warnings = {{"a write was refused"}};
  report.verdict = verdict_of(report);
  return report;
}

std::string refusal(const std::vector<Report>& shards) {
  return user_error_of([&] { (void)merge_shards(shards); });
}

TEST(Merge, IsNotExhaustiveIfTheShardsSawDifferentPoints) {
  std::vector<Report> shards = {shard(1), shard(2), shard(3)};
  shards[1].faults[0].strip.push_back({1, "after c"});

  const Report lenient = merge_shards(shards);
  EXPECT_EQ(lenient.verdict, Verdict::kPass);
  EXPECT_FALSE(lenient.faults[0].exhaustive);

  std::ranges::for_each(shards, [](Report& report) { report.shard->require_exhaustive = true; });
  EXPECT_EQ(merge_shards(shards).verdict, Verdict::kInconclusive);
}

TEST(Merge, GivesTheReportOfTheWholeCheckInAnyOrder) {
  Report whole = shard(2, Verdict::kFail);
  whole.shard.reset();
  whole.runs *= 3;
  whole.faults[0].trials = whole.faults[0].points = whole.faults[0].states = 3;
  whole.faults[0].failed = whole.findings[0].points = 2;
  whole.faults[0].strip[0].outcome = Outcome::kPass;
  whole.faults[0].strip[2].outcome = Outcome::kFail;

  EXPECT_EQ(render_json(merge_shards({shard(3, Verdict::kFail), shard(1), shard(2, Verdict::kFail)})),
            render_json(whole));
}

TEST(Merge, OrdersFindingsAsTheSearchWould) {
  Report first = shard(1, Verdict::kFail);
  first.findings[0].id = "kill-9";
  first.findings[0].rank = {9};
  EXPECT_THAT(merge_shards({first, shard(2, Verdict::kFail), shard(3)}).findings,
              ElementsAre(Field(&Finding::id, "kill-1"), Field(&Finding::id, "kill-9")));
}

TEST(Merge, PassesOnlyIfEveryShardDoes) {
  EXPECT_EQ(merge_shards({shard(1), shard(2), shard(3)}).verdict, Verdict::kPass);
  EXPECT_EQ(merge_shards({shard(1), shard(2, Verdict::kInconclusive), shard(3)}).verdict, Verdict::kInconclusive);

  Report stopped = shard(3);
  stopped.interrupted = true;
  stopped.faults[0].exhaustive = false;
  const Report partial = merge_shards({shard(1), shard(2), stopped});
  EXPECT_EQ(partial.verdict, Verdict::kInconclusive);
  EXPECT_FALSE(partial.faults[0].exhaustive);

  const Report broken = merge_shards({shard(1), error_report(), shard(3)});
  EXPECT_EQ(broken.verdict, Verdict::kError);
  EXPECT_THAT(broken.error->text, HasSubstr("unknown key"));
  EXPECT_EQ(merge_shards({shard(1, Verdict::kFail), error_report(), shard(3)}).findings.size(), 1);
}

TEST(Merge, KeepsEveryTriedPointWhenShardsSawDifferentOnes) {
  Report threaded = shard(3, Verdict::kFail);
  threaded.faults[0].strip.push_back({2, "after c"});
  EXPECT_THAT(merge_shards({shard(1), shard(2), threaded}).faults[0].strip,
              ElementsAre(Field(&PointResult::outcome, Outcome::kPass), Field(&PointResult::outcome, Outcome::kPass),
                          Field(&PointResult::outcome, Outcome::kFail)));
}

TEST(Merge, RefusesAShardThatIsMissingRepeatedOrForeign) {
  EXPECT_THAT(refusal({}), HasSubstr("no shards"));
  EXPECT_THAT(refusal({shard(1), shard(3)}), HasSubstr("shard 2 of 3 is missing"));
  EXPECT_THAT(refusal({shard(1), shard(2), shard(2)}), HasSubstr("shard 2 of 3 is given twice"));
  EXPECT_THAT(refusal({shard(1), passed_report()}), HasSubstr("report 2 of those given is not a shard's"));

  Report foreign = shard(3);
  foreign.shard->plan = "beef";
  EXPECT_THAT(refusal({shard(1), shard(2), foreign}), HasSubstr("shards 1 and 3 are from different checks"));
  foreign.seed = 8;
  EXPECT_THAT(refusal({shard(1), shard(2), foreign}), HasSubstr("the seed is 7 in one and 8 in the other"));
}

TEST(Merge, ShardsOfDifferentProjectFilesAreRefused) {
  std::vector shards = {shard(1), shard(2), shard(3)};
  shards[1].shard->project = "edited";

  EXPECT_THAT(user_error_of([&] { std::ignore = merge_shards(shards); }), HasSubstr("files"));
}

TEST(Merge, ReportsOfTheFirstReleaseStillMerge) {
  std::vector<Report> shards;
  for (const std::string name : {"shard-1.json", "shard-2.json"}) {
    shards.push_back(parse_json_report(read_file(SAMESINK_SOURCE_DIR "/tests/reports/released/" + name), name));
  }
  const Report merged = merge_shards(shards);

  EXPECT_EQ(merged.verdict, Verdict::kFail);
  EXPECT_THAT(merged.findings, ElementsAre(Field(&Finding::id, "kill-f581")));
  EXPECT_THAT(merged.faults, testing::Contains(testing::AllOf(Field(&FaultResult::points, 60),
                                                              Field(&FaultResult::exhaustive, true))));
}

}  // namespace
}  // namespace samesink::test
