#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr int kByCopy = 1;

std::optional<int> read_rotation(const TomlTable& step) {
  return step.choice("rotate", {"rename", "copy"}) == "copy" ? kByCopy : 0;
}

std::string why_it_cannot_rotate(const Scenario& scenario, std::size_t step, int /*value*/) {
  const std::vector<Injection>& injections = scenario.steps[step].injections;
  const bool ends_in_success = injections.empty() || !ends_step(injections.back().fault);
  return step + 1 < scenario.steps.size() && delivers_in_turn(scenario, step + 1) && ends_in_success
             ? ""
             : "needs a run that succeeds before it, and a delivery after it";
}

void rotate_after_step(std::vector<Move>& moves, std::size_t step, int value) {
  const Disturb how = value == kByCopy ? Disturb::kTruncateLogs : Disturb::kRenameLogs;
  moves.insert(end_of_step(moves, step), {.kind = Move::Kind::kDisturb, .step = step, .disturbance = how});
}

AtStep::Lines tell_rotation(int value) {
  return {.after_step =
              value == kByCopy ? "the log is copied aside and truncated" : "the log is renamed, and a new one begun"};
}

std::string why_nothing_rotates(const PipelineShape& shape) {
  return shape.has_log ? why_no_second_batch(shape) : why_no_log(shape);
}

}  // namespace

FaultType rotate_fault() {
  return {
      .name = "rotate",
      .needs_records = true,
      .why_skipped = why_nothing_rotates,
      .scheduling = at_each_step<Fault::kRotate, 2>(),
      .at_step = AtStep{.read = read_rotation,
                        .write = [](int value) { return std::string(value == kByCopy ? R"("copy")" : R"("rename")"); },
                        .why_misplaced = why_it_cannot_rotate,
                        .rearrange = rotate_after_step,
                        .tell = tell_rotation}};
}

}  // namespace samesink
