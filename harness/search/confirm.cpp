#include "harness/search/confirm.h"

#include <algorithm>

#include "scenarios/disturb.h"

namespace samesink {
namespace {

constexpr std::size_t kMostTries = 5;

Manner for_real(std::vector<AttemptLog>* log, bool impatient) {
  return {.reuse = Reuse::kNothing,
          .options = {.paced = true, .impatient = impatient, .sight = Sight::kLooks, .log = log}};
}

/// Whether the step that was struck survives simply being run twice, which shows that it keeps a checkpoint.
bool survives_rerun(Player& player, const Scenario& scenario, const Difference& shown) {
  Scenario rerun = reference_of(scenario);
  const auto struck = std::ranges::find_if(scenario.steps, [](const Step& step) { return !step.injections.empty(); });
  if (struck == scenario.steps.end()) {
    return false;
  }
  const auto same = std::ranges::find(rerun.steps, struck->batch, &Step::batch);
  add_rerun(rerun, std::min<std::size_t>(same - rerun.steps.begin(), rerun.steps.size() - 1));
  const Outcome outcome = player.play(rerun, {.options = {.impatient = true}});
  return std::ranges::none_of(outcome.differences,
                              [&](const Difference& difference) { return difference.sink == shown.sink; });
}

}  // namespace

Confirmation confirm(Player& player, const Scenario& scenario) {
  Confirmation result;
  const Scenario reference = reference_of(scenario);
  std::vector<AttemptLog> clean_attempts;
  std::shared_ptr<const Observation> clean;
  std::ignore = player.run(reference, for_real(&clean_attempts, true), clean);
  if (!clean) {
    return result;
  }
  player.adopt_reference(reference, clean);
  while (result.tries < kMostTries && (result.tries != 1 || result.reproduced != 1)) {
    std::vector<AttemptLog> attempts;
    Outcome outcome = player.play(scenario, for_real(&attempts, false));
    ++result.tries;
    if (outcome.kind == Outcome::Kind::kFailed && ++result.reproduced == 1) {
      result.kind = kind_of(scenario, outcome, player.lane().setting().spec);
      result.evidence = {scenario, std::move(outcome.differences), std::move(attempts), clean_attempts,
                         count_rows(*clean)};
    }
  }
  if (!result.evidence) {
    return result;
  }
  std::shared_ptr<const Observation> clean_again;
  const Outcome again = player.run(reference, for_real(nullptr, true), clean_again);
  result.instability = clean_again ? compare(*clean, *clean_again) : again.differences;
  result.evidence->survives_rerun = survives_rerun(player, scenario, result.evidence->differences.front());
  return result;
}

}  // namespace samesink
