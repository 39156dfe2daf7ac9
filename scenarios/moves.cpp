#include "scenarios/moves.h"

#include <algorithm>

#include "scenarios/faults/fault_type.h"

namespace samesink {

namespace {

void add_step(const Scenario& scenario, std::size_t index, Extras extras, std::vector<Move>& moves) {
  const Step& step = scenario.steps[index];
  // To run a service again is to restart it.
  if (extras.service && step.rerun) {
    moves.push_back({.kind = Move::Kind::kStop, .step = index - 1});
  }
  if (step.evict) {
    moves.push_back({.kind = Move::Kind::kDisturb, .step = index, .disturbance = Disturb::kEvict});
  }
  const bool arrived = index > 0 && scenario.steps[index - 1].brings_next_delivery();
  moves.push_back(
      {.kind = Move::Kind::kDeliver, .step = index, .part = arrived ? Deliver::Part::kReplacing : Deliver::Part::kAll});
  if (!step.injections.empty()) {
    moves.push_back({.kind = Move::Kind::kInject, .step = index});
  }
  if (step.clock) {
    moves.push_back({.kind = Move::Kind::kNextDay, .step = index});
  }
  for (std::size_t injection = 1; injection < step.injections.size(); ++injection) {
    if (!step.injections[injection].joins) {
      moves.push_back({.kind = Move::Kind::kInject, .step = index, .injection = injection});
    }
  }
  if (step.injections.empty() || !ends_step(step.injections.back().fault)) {
    moves.push_back({.kind = Move::Kind::kFinish, .step = index});
  }
  if (extras.beside) {
    moves.push_back({.kind = Move::Kind::kBeside, .step = index});
  }
}

}  // namespace

std::vector<Move> moves_of(const Scenario& scenario, Extras extras) {
  std::vector<Move> moves;
  const std::size_t last = scenario.steps.size() - 1;
  for (std::size_t index = 0; index <= last; ++index) {
    if (index == 0 || !scenario.steps[index - 1].overlaps_next()) {
      add_step(scenario, index, extras, moves);
    }
  }
  for (std::size_t index = 0; index <= last; ++index) {
    for (const auto& [fault, value] : scenario.steps[index].step_faults) {
      type_of(fault).at_step->rearrange(moves, index, value);
    }
  }
  if (extras.service) {
    moves.push_back({.kind = Move::Kind::kStop, .step = last});
  }
  if (extras.settle) {
    moves.push_back({.kind = Move::Kind::kSettle, .step = last});
  }
  for (std::size_t index = 1; index < moves.size(); ++index) {
    moves[index].a_day_later = moves[index - 1].a_day_later || moves[index - 1].kind == Move::Kind::kNextDay;
  }
  return moves;
}

std::vector<Move>::iterator end_of_step(std::vector<Move>& moves, std::size_t step) {
  return std::ranges::find_if(moves, [&](const Move& move) { return move.step > step; });
}

std::vector<Move>::iterator delivery_of_step(std::vector<Move>& moves, std::size_t step) {
  return std::ranges::find_if(moves,
                              [&](const Move& move) { return move.step == step && move.kind == Move::Kind::kDeliver; });
}

bool cuts_power(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps, [](const Step& step) {
    return std::ranges::any_of(step.injections, [](const Injection& injection) {
      return at_point_of(injection.fault).nature == AtPoint::Nature::kPowerCut;
    });
  });
}

}  // namespace samesink
