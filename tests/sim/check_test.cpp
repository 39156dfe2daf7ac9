// Laws of a whole check, whatever the pipeline, the order of its jobs or the moment at which it stops.

#include <gmock/gmock.h>

#include "reports/render.h"
#include "scenarios/faults/fault_type.h"
#include "tests/sim/sim_check.h"
#include "tests/support/property.h"

namespace samesink::test {
namespace {

using Stop = Results::Stop;

CheckOptions some_faults() {
  std::vector<Fault> faults = *rc::gen::unique<std::vector<Fault>>(2, rc::gen::elementOf(default_faults()));
  std::ranges::sort(faults);
  return {.faults = faults, .trials = 3};
}

std::vector<std::string> scenario_files_of(const Report& report) {
  std::vector<std::string> files = {std::string(name_of(report.verdict))};
  std::ranges::transform(report.findings, std::back_inserter(files),
                         [](const Finding& one) { return one.id + one.scenario_text; });
  return files;
}

Model blind_append() { return {{{Statement::Verb::kReadInput}, {Statement::Verb::kAppend, kOutput}}}; }

Model merge_into_database() {
  return {{{Statement::Verb::kReadInput}, {.verb = Statement::Verb::kInsert, .flag = true}}};
}

TEST(SimulatedCheck, FindsTheSameInWhateverOrderJobsEnd) {
  check_property([] {
    const Model model = *any_model();
    const CheckOptions options = some_faults();
    const Simulation how{.workers = 3, .order = *rc::gen::arbitrary<std::uint64_t>(), .shrinks = true};
    RC_ASSERT(scenario_files_of(decide(simulate(model, options, how))) ==
              scenario_files_of(decide(simulate(model, options, {.shrinks = true}))));
  });
}

TEST(SimulatedCheck, LosesNoFailureAndPassesNoUntriedCoreWhereverItStops) {
  check_property(
      [] {
        const Model model = *any_model();
        const CheckOptions options = some_faults();
        const Stop why = *rc::gen::element(Stop::kBudget, Stop::kInterrupt);
        int jobs_left = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, 30));
        std::set<std::string> failed;
        const auto stop_in_time = [&](Check& check) {
          for (const auto& [kind, failure] : check.results().failures) {
            std::ranges::for_each(failure.counts, [&](const auto& count) { failed.insert(count.first); });
          }
          if (--jobs_left == 0) {
            check.stop(why);
          }
        };
        const Report stopped = decide(simulate(model, options, {.workers = 2, .after_job = stop_in_time}));
        CheckOptions cores = options;
        cores.quick = true;
        cores.reductions = {};
        const Report by_cores = decide(simulate(model, cores));
        for (std::size_t index = 0; index < stopped.faults.size(); ++index) {
          const FaultResult& fault = stopped.faults[index];
          if (fault.verdict == Verdict::kPass && jobs_left <= 0) {
            RC_ASSERT_FALSE(failed.contains(fault.name));
            RC_ASSERT(fault.trials > 0U);
            RC_ASSERT(by_cores.faults[index].verdict != Verdict::kFail || !type_of(*fault_named(fault.name)).at_point);
          }
        }
      },
      500);
}

TEST(SimulatedCheck, ShardsMergeToTheVerdictOfTheWhole) {
  check_property(
      [] {
        const Model model = *any_model();
        CheckOptions options = some_faults();
        const Report whole = decide(simulate(model, options));
        RC_PRE(!whole.error);
        std::vector<Report> shards;
        for (options.shards = 3; options.shard <= options.shards; ++options.shard) {
          shards.push_back(decide(simulate(model, options)));
          shards.back().shard = Shard{.index = options.shard, .count = options.shards};
        }
        RC_ASSERT(name_of(merge_shards(shards).verdict) == name_of(whole.verdict));
      },
      100);
}

TEST(SimulatedCheck, EverySavedFindingFailsAgainFromItsFile) {
  check_property(
      [] {
        const Model model = *any_model();
        for (const Finding& finding : decide(simulate(model, some_faults(), {.shrinks = true})).findings) {
          const ScenarioFile file =
              read_scenario(TomlTable::parse(finding.scenario_text, "finding"), SimProject::of(model).data);
          const Report replayed =
              decide(simulate(model, {.scenarios = {{"finding", file}}, .reductions = {}, .replay = true}));
          RC_ASSERT(replayed.findings.size() == 1U);
          RC_ASSERT(replayed.findings[0].summary == finding.summary);
        }
      },
      100);
}

TEST(SimulatedCheck, ABlindAppendShrinksToOneRecord) {
  const Report report = decide(simulate(blind_append(), {.faults = {Fault::kRerun, Fault::kKill}}, {.shrinks = true}));

  ASSERT_FALSE(report.findings.empty());
  EXPECT_THAT(report.findings, testing::Each(testing::Field(&Finding::records, 1)));
}

TEST(SimulatedCheck, FailFastStopsAtOneFindingAndPassesNothingUntried) {
  const Report report = decide(simulate(blind_append(), {.faults = default_faults(), .fail_fast = true}));

  EXPECT_EQ(report.verdict, Verdict::kFail);
  EXPECT_EQ(report.findings.size(), 1);
  EXPECT_THAT(report.faults, testing::Contains(testing::Field(&FaultResult::verdict, Verdict::kInconclusive)));
}

TEST(SimulatedCheck, QuickPassesOnItsCoresWithFewerRunsAndIsNotExhaustive) {
  const Report whole = decide(simulate(merge_into_database(), {.faults = default_faults()}));
  const Report quick = decide(simulate(merge_into_database(), {.faults = default_faults(), .quick = true}));

  EXPECT_EQ(whole.verdict, Verdict::kPass);
  EXPECT_EQ(quick.verdict, Verdict::kPass);
  EXPECT_LT(quick.runs, whole.runs / 2);
  EXPECT_THAT(quick.faults, testing::Contains(testing::Field(&FaultResult::untried, testing::Gt(0))));
}

TEST(SimulatedCheck, TheReportSaysWhatEachReductionSavedAndWhyOneIsOff) {
  Model copies = merge_into_database();
  copies.statements.push_back({Statement::Verb::kCopyDatabase});
  const auto same_rows = [](const Model& model) {
    const Report report = decide(simulate(model, {.faults = {Fault::kKill}}));
    return *std::ranges::find(report.reductions, "same-rows", &ReductionResult::name);
  };

  EXPECT_GT(same_rows(merge_into_database()).points, 0);
  EXPECT_EQ(same_rows(merge_into_database()).off, "");
  EXPECT_EQ(same_rows(copies).points, 0);
  EXPECT_THAT(same_rows(copies).off, testing::HasSubstr("copied"));
}

TEST(SimulatedCheck, TheAuditTurnsOffAReductionThatMergesEverything) {
  const auto one_key = [](const Points& points) { return PointKeys(points.candidates.size(), Digest{}); };
  // A kill just after the rename does no harm, but one between the ledger and the output loses records.
  const Model model{{{Statement::Verb::kReadInput},
                     {Statement::Verb::kDrop, kOutput},
                     {Statement::Verb::kOverwrite, "spare"},
                     {Statement::Verb::kDrop, kState},
                     {Statement::Verb::kAppend, kState},
                     {Statement::Verb::kAppend, "spare"},
                     {Statement::Verb::kAppend, kOutput},
                     {Statement::Verb::kPublish, "spare"}}};
  std::size_t caught = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const Report report = decide(simulate(
        model, {.faults = {Fault::kKill}, .reductions = {{.name = "careless", .key_points = one_key}}, .seed = seed}));
    EXPECT_EQ(report.verdict == Verdict::kFail, !report.reductions[0].off.empty());
    caught += report.verdict == Verdict::kFail ? 1 : 0;
  }
  EXPECT_GT(caught, 0);
}

}  // namespace
}  // namespace samesink::test
