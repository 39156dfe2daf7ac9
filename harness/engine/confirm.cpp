#include "harness/engine/confirm.h"

#include <algorithm>

#include "harness/engine/clean_run.h"
#include "scenarios/disturb.h"

namespace samesink {
namespace {

constexpr std::size_t kMostTries = 5;

/// Whether the step that was struck survives simply being run twice, which shows that it keeps a checkpoint.
bool survives_rerun(Player& player, const Scenario& scenario, const Difference& shown) {
  Scenario rerun = reference_of(scenario);
  const auto struck = std::ranges::find_if(scenario.steps, [](const Step& step) { return !step.injections.empty(); });
  if (struck == scenario.steps.end()) {
    return false;
  }
  const auto same = std::ranges::find(rerun.steps, struck->batch, &Step::batch);
  add_rerun(rerun, std::min<std::size_t>(same - rerun.steps.begin(), rerun.steps.size() - 1));
  const Outcome outcome = player.play(rerun, {});
  return std::ranges::none_of(outcome.differences,
                              [&](const Difference& difference) { return difference.sink == shown.sink; });
}

/// When a clean run must start so as to come after the trial. The days that a fault adds are the fault's own doing.
std::chrono::nanoseconds end_of(const History& trial, const Scenario& scenario) {
  const auto days = kDay * std::ranges::count_if(scenario.steps, &Step::clock);
  return std::max<std::chrono::nanoseconds>(trial.reading ? trial.reading->time - days : kOverASecond, kOverASecond);
}

}  // namespace

Confirmation confirm(Player& player, const Scenario& scenario, const Spec& spec) {
  Confirmation result;
  const Scenario reference = reference_of(scenario);
  const History clean = player.run(reference, kForReal).history;
  if (!clean.reading) {
    return result;
  }
  const std::shared_ptr<const Reading> earlier = player.reference(reference);
  player.adopt_reference(reference, clean.reading);
  Manner afterwards{.reduced = Manner::Reduced::kNot};
  while (result.tries < kMostTries && (result.tries != 1 || result.reproduced != 1)) {
    Outcome outcome = player.play(scenario, kForReal);
    ++result.tries;
    if (outcome.kind == Outcome::Kind::kFailed && ++result.reproduced == 1) {
      result.kind = kind_of(scenario, outcome, spec);
      afterwards.lead = end_of(outcome.history, scenario);
      result.evidence = {scenario, std::move(outcome.differences), std::move(outcome.history.attempts), clean.attempts,
                         count_rows(*clean.reading)};
    }
  }
  if (!result.evidence) {
    result.instability = earlier ? compare(earlier, clean.reading) : Differences{};
    return result;
  }
  result.instability = judge(player.run(reference, afterwards).history, clean);
  result.evidence->survives_rerun = survives_rerun(player, scenario, result.evidence->differences.front());
  if (player.machine().limits().can_mark_lines && result.instability.empty()) {
    const Manner marked{.reduced = Manner::Reduced::kWaitsOnly, .keeps_attempts = true, .marks_lines = true};
    result.evidence->marked_attempts = player.run(scenario, marked).history.attempts;
  }
  return result;
}

}  // namespace samesink
