#include <utility>

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

// Its value is one less than the number of steps that the files go back.
constexpr int kFurthestTried = 2;

std::optional<int> read_distance(const TomlTable& step) { return static_cast<int>(*step.integer("rewind", 1) - 1); }

std::string why_it_cannot_go_back(const Scenario& scenario, std::size_t step, int value) {
  if (std::cmp_greater_equal(value, step)) {
    return "goes back further than the first step";
  }
  const auto rewinds = [](const Step& one) { return one.step_faults.contains(Fault::kRewind); };
  return std::ranges::count_if(scenario.steps, rewinds) == 1 ? "" : "can happen only once";
}

void rewind_after_step(std::vector<Move>& moves, std::size_t step, int value) {
  const std::size_t earlier = step - 1 - value;
  moves.insert(end_of_step(moves, earlier),
               {.kind = Move::Kind::kDisturb, .step = earlier, .disturbance = Disturb::kBackUp});
  moves.insert(end_of_step(moves, step),
               {{.kind = Move::Kind::kStop, .step = step},
                {.kind = Move::Kind::kDisturb, .step = step, .disturbance = Disturb::kRewind}});
  moves.push_back({.kind = Move::Kind::kFinish, .step = moves.back().step, .again = true});
}

AtStep::Lines tell_rewind(int value) {
  return {.after_step = "the files that are neither sink nor source go back by " + plural(value + 1, "step")};
}

}  // namespace

FaultType rewind_fault() {
  return {.name = "rewind",
          .needs_records = true,
          .why_skipped = why_no_second_batch,
          .scheduling = at_each_step<Fault::kRewind, kFurthestTried>(),
          .at_step = AtStep{.read = read_distance,
                            .write = [](int value) { return std::to_string(value + 1); },
                            .why_misplaced = why_it_cannot_go_back,
                            .rearrange = rewind_after_step,
                            .tell = tell_rewind}};
}

}  // namespace samesink
