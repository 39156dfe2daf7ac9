#include "scenarios/moves.h"

#include <algorithm>

#include "scenarios/faults/fault_type.h"

namespace samesink {

std::vector<Move> moves_of(const Scenario& scenario, Extras extras) {
  std::vector<Move> moves;
  const auto add = [&](Move move) {
    move.a_day_later = !moves.empty() && (moves.back().a_day_later || moves.back().kind == Move::Kind::kNextDay);
    moves.push_back(move);
  };
  for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
    const Step& step = scenario.steps[index];
    if (index > 0 && scenario.steps[index - 1].overlaps_next()) {
      continue;
    }
    // To run a service again is to restart it.
    if (extras.service && step.rerun) {
      add({.kind = Move::Kind::kStop, .step = index - 1});
    }
    if (step.evict) {
      add({.kind = Move::Kind::kEvict, .step = index});
    }
    const bool arrived = index > 0 && scenario.steps[index - 1].brings_next_delivery();
    add({.kind = Move::Kind::kDeliver,
         .step = index,
         .part = arrived ? Deliver::Part::kReplacing : Deliver::Part::kAll});
    if (!step.injections.empty()) {
      add({.kind = Move::Kind::kInject, .step = index});
    }
    if (step.clock) {
      add({.kind = Move::Kind::kNextDay, .step = index});
    }
    for (std::size_t injection = 1; injection < step.injections.size(); ++injection) {
      add({.kind = Move::Kind::kInject, .step = index, .injection = injection});
    }
    add({.kind = Move::Kind::kFinish, .step = index});
    if (extras.beside) {
      add({.kind = Move::Kind::kBeside, .step = index});
    }
  }
  if (extras.service) {
    add({.kind = Move::Kind::kStop, .step = scenario.steps.size() - 1});
  }
  if (extras.settle) {
    add({.kind = Move::Kind::kSettle, .step = scenario.steps.size() - 1});
  }
  return moves;
}

bool cuts_power(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps, [](const Step& step) {
    return std::ranges::any_of(step.injections, [](const Injection& injection) {
      return at_point_of(injection.fault).nature == AtPoint::Nature::kPowerCut;
    });
  });
}

}  // namespace samesink
