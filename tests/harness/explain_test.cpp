#include <gtest/gtest.h>

#include "harness/engine/instability.h"
#include "harness/explain/diagnosis.h"

namespace samesink {
namespace {

TEST(Instability, AnAssertionBrokenForAMomentHasNothingToIgnore) {
  EXPECT_EQ(lines_to_ignore({Difference{.symptom = Symptom::kExposed, .table = "balanced"}}, Spec{}), "");
}

TEST(Diagnose, ATrialStuckBeforeItsFaultHasNoDiagnosis) {
  for (const Fault fault : {Fault::kConcurrent, Fault::kStraggler, Fault::kLateApply, Fault::kPause}) {
    Scenario scenario = clean_scenario(std::make_shared<const Dataset>(std::vector<Input>{}));
    scenario.steps.push_back({.batch = 2, .injections = {Injection{fault, {{When::kBefore, "*", 1}}}}});
    Evidence evidence{.scenario = scenario, .differences = {Difference{.symptom = Symptom::kStuck}}};
    evidence.attempts.emplace_back();

    EXPECT_FALSE(diagnose(evidence, Spec{}).has_value()) << name_of(fault);
  }
}

}  // namespace
}  // namespace samesink
