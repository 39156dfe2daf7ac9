#include <algorithm>
#include <numeric>

#include "scenarios/disturb.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr std::size_t kMostBatchesOfOne = 12;

bool has_other_cuts(const Scenario& /*scenario*/, const Irregularities& irregular) { return irregular.recut; }

void cut_before_one(Planner& planner, RecordId id, std::size_t distance) {
  const Dataset& data = *planner.clean().data;
  const std::size_t input = data.input_of(id);
  const std::size_t before = id - *data.find(input, data.inputs()[input].records[0].position);
  if (distance == 0) {
    planner.offer([&](Scenario& scenario) { scenario = recut(planner.clean(), input, {before}); });
  }
}

void sweep_cuts(Planner& planner) {
  const std::vector<Input>& inputs = planner.clean().data->inputs();
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const std::size_t count = inputs[input].records.size();
    std::vector<std::size_t> each_alone(std::min(count, kMostBatchesOfOne) - 1);
    std::iota(each_alone.begin(), each_alone.end(), 1);
    for (const std::vector<std::size_t>& cuts : {{}, each_alone, {0}, {count}, {count / 2, count / 2}}) {
      planner.offer([&](Scenario& scenario) { scenario = recut(planner.clean(), input, cuts); });
    }
  }
}

void draw_cuts(Scenario& scenario, std::size_t size, Draw& draw) {
  const std::size_t input = draw.below(scenario.data->inputs().size());
  std::vector<std::size_t> cuts(1 + draw.below(size));
  std::ranges::generate(cuts, [&] { return draw.below(scenario.data->inputs()[input].records.size() + 1); });
  std::ranges::sort(cuts);
  scenario = recut(clean_scenario(scenario.data), input, cuts);
}

std::string why_cuts_are_fixed(const PipelineShape& shape) {
  return shape.data.labelled() ? "batch_by fixes the batches" : "";
}

}  // namespace

FaultType rebatch_fault() {
  return {.name = "rebatch",
          .needs_records = true,
          .why_skipped = why_cuts_are_fixed,
          .scheduling = Scheduling{.is_in = has_other_cuts,
                                   .move_one = cut_before_one,
                                   .sweep = sweep_cuts,
                                   .disturb = draw_cuts,
                                   .starts_afresh = true}};
}

}  // namespace samesink
