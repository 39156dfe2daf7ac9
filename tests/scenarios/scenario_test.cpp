#include "scenarios/scenario.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "adapters/base/error.h"
#include "scenarios/fairness.h"
#include "scenarios/scenario_file.h"
#include "scenarios/schedules.h"
#include "scenarios/shrink.h"
#include "tests/support/property.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Data = std::shared_ptr<const Dataset>;
using Steps = std::vector<Step>;

Input input_of(const std::vector<std::string>& texts, std::size_t batches) {
  Input input;
  for (std::size_t index = 0; index < texts.size(); ++index) {
    input.records.push_back({.offset = input.bytes.size(),
                             .size = static_cast<std::uint32_t>(texts[index].size()),
                             .position = static_cast<std::uint32_t>(index + 1),
                             .batch = static_cast<std::uint32_t>((index * batches / texts.size()) + 1)});
    input.bytes += texts[index];
  }
  for (std::size_t batch = 1; batch <= batches; ++batch) {
    input.batch_labels.push_back(std::to_string(batch));
  }
  return input;
}

Input plain_input(std::size_t records, std::size_t batches, const std::string& name = "") {
  Input input = input_of(std::vector<std::string>(records, "record\n"), batches);
  input.name = name;
  return input;
}

Data data_of(std::vector<Input> inputs) { return std::make_shared<const Dataset>(std::move(inputs)); }
Data plain_data(std::size_t records, std::size_t batches) { return data_of({plain_input(records, batches)}); }

RecordIds arrivals(const Scenario& scenario) {
  RecordIds all;
  for (const Step& step : scenario.steps) {
    all.insert(all.end(), step.records.begin(), step.records.end());
  }
  return all;
}

/// Whether `first` is delivered at some time after `second`.
bool follows(const Scenario& scenario, RecordId first, RecordId second) {
  const RecordIds all = arrivals(scenario);
  return std::find(std::ranges::find(all, second), all.end(), first) != all.end();
}

/// From `least` to `most`, evenly at any of rapidcheck's sizes.
std::uint32_t any_number(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

/// One or two inputs, whose records have ties or twins.
Data any_data() {
  std::vector<Input> inputs(any_number(1, 2));
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const std::uint32_t records = any_number(1, 9);
    inputs[index] =
        plain_input(records, any_number(1, std::min(records, 4U)), inputs.size() > 1 ? std::to_string(index) : "");
    const bool keyed = any_number(0, 1) == 1;
    for (Record& record : inputs[index].records) {
      record.tie = keyed ? any_number(0, 3) : 0;
      record.has_twin = !keyed && any_number(0, 3) == 0;
    }
  }
  return data_of(std::move(inputs));
}

Fault any_delivery_fault() {
  return *rc::gen::element(Fault::kRerun, Fault::kReplay, Fault::kDuplicate, Fault::kReorder, Fault::kLate,
                           Fault::kRebatch);
}

std::vector<Steps> plan_of(Fault fault, const Data& data, const ScheduleOptions& options) {
  std::vector<Steps> plan;
  for (const Scenario& trial : schedules_of(fault, clean_scenario(data), options).trials) {
    plan.push_back(trial.steps);
  }
  return plan;
}

TEST(Fairness, TiedRecordsKeepTheirOrderEvenAsCopies) {
  Input input = plain_input(3, 1);
  input.records[0].tie = input.records[2].tie = 1;
  const Data data = data_of({input});

  EXPECT_TRUE(is_fair({data, {{.records = {1, 0, 0, 2, 2}}}}, {}));
  EXPECT_THAT(unfairness_of({data, {{.records = {2, 1, 0}}}}, {}), HasSubstr("record 1 follows record 3"));
  EXPECT_THAT(unfairness_of({data, {{.records = {0, 2, 0}}}}, {}), HasSubstr("record 1 follows record 3"));
}

TEST(Fairness, TiesDoNotReachAcrossSources) {
  std::vector inputs = {plain_input(1, 1, "a"), plain_input(1, 1, "b")};
  inputs[0].records[0].tie = inputs[1].records[0].tie = 1;

  EXPECT_TRUE(is_fair({data_of(inputs), {{.records = {1, 0}}}}, {}));
}

TEST(Fairness, ATwinComesAgainOnlyInAReplayThatThePipelineCanRecognise) {
  Input input = plain_input(2, 1);
  input.records[0].has_twin = input.records[1].has_twin = true;
  const Data data = data_of({input});
  const Scenario replay{data, {{.records = {0, 1}}, {.records = {0, 1}}}};

  EXPECT_FALSE(is_fair({data, {{.records = {0, 1, 0}}}}, {}));
  EXPECT_TRUE(is_fair(replay, {.replays_are_marked = true}));
  EXPECT_FALSE(is_fair(replay, {.replays_are_marked = false}));
}

TEST(Fairness, ARunAddedAtTheEndIsOneBatchAfterTheLast) {
  const Scenario late{plain_data(2, 2), {{.batch = 2, .records = {1}}, {.batch = 3, .records = {0}}}};

  EXPECT_TRUE(is_fair(late, {.max_late = 2}));
  EXPECT_THAT(unfairness_of(late, {.max_late = 1}), HasSubstr("record 1 arrives later than max_late = 1"));
}

TEST(Fairness, BatchesThatShareATieDoNotOverlap) {
  const Steps steps = {{.batch = 1, .records = {0}, .injections = {{Fault::kOverlap, {{.glob = "*"}}}}},
                       {.batch = 2, .records = {1}}};
  Input input = plain_input(2, 2);
  EXPECT_TRUE(is_fair({data_of({input}), steps}, {}));

  input.records[0].tie = input.records[1].tie = 1;
  EXPECT_FALSE(is_fair({data_of({input}), steps}, {}));
}

TEST(Schedules, EveryTrialIsFairNewAndLosesNoRecord) {
  check_property([] {
    const Data data = any_data();
    const Fault fault = any_delivery_fault();
    const Fairness rules{.replays_are_marked = any_number(0, 1) == 1};
    const Scenario clean = clean_scenario(data);
    std::set<Digest> seen = {digest_of(clean)};
    for (const Scenario& trial : schedules_of(fault, clean, {rules, any_number(1, 1000), 20}).trials) {
      RC_ASSERT(is_fair(trial, rules));
      RC_ASSERT(seen.insert(digest_of(trial)).second);
      RC_ASSERT(distinct_records(trial) == distinct_records(clean));
      std::map<std::uint64_t, RecordIds> by_tie;
      std::ranges::for_each(arrivals(trial), [&](RecordId id) { by_tie[data->tie_of(id)].push_back(id); });
      by_tie.erase(0);
      RC_ASSERT(std::ranges::all_of(by_tie, [](const auto& tie) { return std::ranges::is_sorted(tie.second); }));
    }
  });
}

TEST(Schedules, ATrialHoldsItsOwnFaultAndNoOther) {
  check_property([] {
    const Fault fault = any_delivery_fault();
    for (const Scenario& trial : schedules_of(fault, clean_scenario(any_data()), {.trials = 20}).trials) {
      RC_ASSERT(names_of(faults_of(trial)) == names_of({fault}));
    }
  });
}

TEST(Schedules, NothingArrivesLaterThanMaxLate) {
  check_property([] {
    const Data data = any_data();
    const std::uint32_t max_late = any_number(0, 2);
    const Fault fault = *rc::gen::element(Fault::kReplay, Fault::kDuplicate, Fault::kReorder, Fault::kLate);
    for (const Steps& steps : plan_of(fault, data, {.fairness = {.max_late = max_late}, .trials = 20})) {
      std::uint32_t now = 0;
      for (const Step& step : steps) {
        now = std::max(now, step.batch);
        RC_ASSERT(
            std::ranges::all_of(step.records, [&](RecordId id) { return data->record(id).batch + max_late >= now; }));
      }
    }
  });
}

TEST(Schedules, TheSeedAloneDecidesThePlan) {
  const Data data = plain_data(30, 3);
  for (const Fault fault : {Fault::kDuplicate, Fault::kReorder, Fault::kLate, Fault::kRebatch}) {
    EXPECT_EQ(plan_of(fault, data, {.seed = 7}).size(), 50) << name_of(fault);
    EXPECT_EQ(plan_of(fault, data, {.seed = 7}), plan_of(fault, data, {.seed = 7})) << name_of(fault);
    EXPECT_NE(plan_of(fault, data, {.seed = 7}), plan_of(fault, data, {.seed = 8})) << name_of(fault);
  }
}

TEST(Schedules, RerunsAndReplaysAreAllTriedHoweverFewTrialsAreAskedFor) {
  const Scenario clean = clean_scenario(plain_data(3, 3));
  EXPECT_EQ(schedules_of(Fault::kReplay, clean_scenario(plain_data(3, 3)), {.fairness = {.max_late = 0}}).trials.size(),
            3);
  for (const Fault fault : {Fault::kRerun, Fault::kReplay}) {
    const Schedules schedules = schedules_of(fault, clean, {.trials = 1});
    EXPECT_EQ(schedules.trials.size(), 3) << name_of(fault);
    EXPECT_TRUE(schedules.exhaustive) << name_of(fault);
  }
}

TEST(Schedules, EveryRecordOfThousandsIsDuplicatedInSomeTrial) {
  std::set<RecordId> copied;
  for (const Scenario& trial : schedules_of(Fault::kDuplicate, clean_scenario(plain_data(2000, 3)), {}).trials) {
    std::set<RecordId> seen;
    std::ranges::copy_if(arrivals(trial), std::inserter(copied, copied.end()),
                         [&](RecordId id) { return !seen.insert(id).second; });
  }
  EXPECT_EQ(copied.size(), 2000);
}

struct Shrunk {
  Steps steps;
  std::size_t runs = 0;
};

Shrunk shrunk(const Scenario& failing, const std::function<bool(const Scenario&)>& fails,
              const std::vector<RecordIds>& suspects = {}) {
  Shrunk result;
  result.steps = shrink(failing, suspects, {}, [&](const Scenario& candidate) {
                   ++result.runs;
                   EXPECT_TRUE(is_fair(candidate, {}));
                   return fails(candidate) ? std::optional(candidate) : std::nullopt;
                 }).steps;
  return result;
}

Scenario reversed(std::size_t records) {
  Scenario scenario = clean_scenario(plain_data(records, 1));
  std::ranges::reverse(scenario.steps[0].records);
  return scenario;
}

TEST(Shrink, AnyTwoRecordsOutOfOrderEndAsExactlyThoseTwo) {
  check_property([] {
    const std::uint32_t records = any_number(2, 60);
    const RecordId newer = any_number(1, records - 1);
    const RecordId older = any_number(0, newer - 1);
    const Shrunk result =
        shrunk(reversed(records), [&](const Scenario& trial) { return follows(trial, older, newer); });
    RC_ASSERT(result.steps.size() == 1U);
    RC_ASSERT(result.steps[0].records == (RecordIds{newer, older}));
  });
}

TEST(Shrink, TenThousandRecordsTakeFewRunsAndFewerWithSuspects) {
  const auto fails = [](const Scenario& trial) { return follows(trial, 1234, 8765); };

  const Shrunk blind = shrunk(reversed(10'000), fails);
  EXPECT_EQ(blind.steps, (Steps{{.records = {8765, 1234}}}));
  // Each candidate also needs its own clean run, and the whole may take 150.
  EXPECT_LE(blind.runs, 75);

  const Shrunk guided = shrunk(reversed(10'000), fails, {{1234}, {1234, 8765}});
  EXPECT_EQ(guided.steps, blind.steps);
  EXPECT_LE(guided.runs, 3);
}

TEST(Shrink, FaultsStepsCopiesAndSwitchesThatDoNotMatterGo) {
  const Point commit{When::kAfter, "db: COMMIT", 1};
  const Injection kill{Fault::kKill, {commit}};
  const Scenario failing{
      plain_data(6, 3),
      {{.batch = 1, .records = {1, 0}, .injections = {kill}},
       {.batch = 2, .records = {3, 3, 0}, .clock = true, .injections = {kill, {Fault::kConcurrent, {commit, commit}}}},
       {.batch = 2, .rerun = true},
       {.batch = 3, .records = {4, 5, 2}}}};
  const auto races_over_record_3 = [](const Scenario& trial) {
    return std::ranges::any_of(trial.steps, [](const Step& step) {
      return std::ranges::count(step.records, 3) > 0 &&
             std::ranges::count(step.injections, Fault::kConcurrent, &Injection::fault) > 0;
    });
  };

  EXPECT_EQ(shrunk(failing, races_over_record_3).steps,
            (Steps{{.batch = 2, .records = {3}, .injections = {{Fault::kConcurrent, {commit}}}}}));
}

ScenarioFile read(const std::string& text, const Data& data) {
  return read_scenario(TomlTable::parse(text, "trial.toml"), data);
}

Injection any_strike() {
  Injection strike{*rc::gen::element(Fault::kKill, Fault::kPowerLoss, Fault::kTerminate, Fault::kConcurrent,
                                     Fault::kLostAck, Fault::kOutage, Fault::kHttpError)};
  When when = *rc::gen::element(When::kBefore, When::kAfter);
  if (strike.fault == Fault::kLostAck) {
    when = When::kAfter;
  } else if (strike.fault == Fault::kOutage || strike.fault == Fault::kHttpError) {
    when = When::kBefore;
    strike.code = strike.fault == Fault::kOutage ? *rc::gen::element(ENOSPC, EIO) : *rc::gen::element(429, 503, 504);
  } else if (strike.fault == Fault::kKill && any_number(0, 2) == 0) {
    when = When::kDuring;
  }
  for (std::uint32_t count = is_race(strike.fault) ? any_number(1, 2) : 1; count > 0; --count) {
    strike.points.push_back(
        {when, *rc::gen::element<std::string>("write *", "db: SELECT 'a' AS \"b\\\"", "é\t#"), any_number(0, 3)});
  }
  return strike;
}

TEST(ScenarioFile, AnyScheduleWithAnyStrikesIsReadAsItWasWritten) {
  check_property([] {
    const Data data = any_data();
    std::vector<Scenario> trials = schedules_of(any_delivery_fault(), clean_scenario(data), {.trials = 10}).trials;
    trials.push_back(clean_scenario(data));
    Scenario scenario = trials[any_number(0, static_cast<std::uint32_t>(trials.size() - 1))];
    for (Step& step : scenario.steps) {
      step.evict = any_number(0, 3) == 0;
      step.clock = any_number(0, 3) == 0;
      std::generate_n(std::back_inserter(step.injections), any_number(0, 3), any_strike);
      // Each source is delivered apart, so the order between sources means nothing.
      std::ranges::stable_sort(step.records, {}, [&](RecordId id) { return data->input_of(id); });
    }
    const std::string text = write_scenario({.scenario = scenario});
    RC_LOG() << text;
    const Scenario back = read(text, data).scenario;
    RC_ASSERT(digest_of(back) == digest_of(scenario));
    RC_ASSERT(back.recut == scenario.recut);
  });
}

TEST(ScenarioFile, ASavedFindingCarriesAnyBytesPastAChangeOfFixture) {
  check_property([] {
    const auto texts = *rc::gen::container<std::vector<std::string>>(3, rc::gen::nonEmpty<std::string>());
    Input input = input_of(texts, 2);
    input.prefix = *rc::gen::arbitrary<std::string>();
    input.batch_labels = {"Jos\xe9", *rc::gen::arbitrary<std::string>()};
    input.labelled = true;
    const Scenario scenario{data_of({input}), {{.batch = 2, .records = {2, 0, 2}}}};

    const Scenario back = read(write_scenario({.saved = true, .scenario = scenario}), plain_data(1, 1)).scenario;

    const Input& carried = back.data->inputs().at(0);
    std::vector<std::string> delivered;
    std::ranges::transform(arrivals(back), std::back_inserter(delivered),
                           [&](RecordId id) { return std::string(carried.text(back.data->record(id))); });
    RC_ASSERT(delivered == (std::vector{texts[2], texts[0], texts[2]}));
    RC_ASSERT(carried.prefix == input.prefix);
    RC_ASSERT(carried.batch_labels == input.batch_labels);
  });
}

TEST(ScenarioFile, ASavedFindingKeepsEachRecordsSourcePositionAndBatch) {
  const Data data = data_of({plain_input(4, 2, "facts"), plain_input(2, 2, "odd \"name\"")});
  const std::string text = write_scenario({.about = "two\nlines",
                                           .saved = true,
                                           .faults = {Fault::kLate},
                                           .scenario = {data, {{.batch = 2, .records = {3, 4}}}}});

  const ScenarioFile back = read(text, data);

  EXPECT_EQ(back.scenario.data->size(), 2);
  EXPECT_EQ(back.scenario.data->record(0).position, 4);
  EXPECT_THAT(faults_of(back.scenario), ElementsAre(Fault::kLate));
  EXPECT_EQ(write_scenario(back), text);
}

TEST(ScenarioFile, StepsWithNoKeysDeliverTheBatchesInTurn) {
  const Data data = plain_data(4, 2);

  EXPECT_EQ(read("[[step]]\n[[step]]\n", data).scenario.steps, clean_scenario(data).steps);
}

TEST(ScenarioFile, AMistakeIsNamedWithItsLine) {
  const std::map<std::string, std::string> mistakes = {
      {"version = 2", "trial.toml:1:"},
      {"about = 'nothing'", "it has no [[step]]"},
      {"[[step]]\nrerun = true", "nothing before it"},
      {"[[step]]\nbatch = 3", "only 2 batches"},
      {"[[step]]\nrecords = [5]", "names record 5"},
      {"[[step]]\nrecords = [4294967297]", "trial.toml:2:"},
      {"[[step]]\nbatch = 4294967297", "trial.toml:2:"},
      {"[[step]]\nkil = { at = '*' }", "trial.toml:2:"},
      {"[[step]]\nkill = { before = '*', after = '*' }", "exactly one of"},
      {"[[step]]\nkill = { at = '*', nth = 0 }", "trial.toml:2:"},
      {"[[step]]\nkill = { at = '*', attempt = 2 }", "attempts 1, 2"},
      {"[[step]]\nhttp-error = { at = '*', status = 200 }", "429, 503 or 504"},
      {"[[step]]\narrive = { at = '*' }", "no next step"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { read(mistake.first, plain_data(4, 2)); }, ThrowsMessage<UserError>(HasSubstr(mistake.second)))
        << mistake.first;
  }
}

}  // namespace
}  // namespace samesink::test
