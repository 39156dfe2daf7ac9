#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

std::optional<int> read_slow_commit(const TomlTable& step) {
  return step.boolean("slow-commit").value_or(false) ? std::optional(0) : std::nullopt;
}

std::string why_it_cannot_stay_open(const Scenario& scenario, std::size_t step, int /*value*/) {
  const Step& own = scenario.steps[step];
  if (step + 1 == scenario.steps.size() || !delivers_in_turn(scenario, step) || !delivers_in_turn(scenario, step + 1)) {
    return "needs a delivery of its own, and one in the next step";
  }
  const Step& next = scenario.steps[step + 1];
  const bool is_alone = own.injections.empty() && !own.clock && own.step_faults.size() == 1 &&
                        next.step_faults.empty() && !next.brings_next_delivery();
  return is_alone ? "" : "leaves its step no run for another fault, and the next step no other delivery";
}

void commit_after_next_step(std::vector<Move>& moves, std::size_t step, int /*value*/) {
  const auto delivery = delivery_of_step(moves, step);
  delivery->part = Deliver::Part::kUncommitted;
  moves.erase(delivery + 1, end_of_step(moves, step));
  moves.insert(end_of_step(moves, step + 1),
               {{.kind = Move::Kind::kDisturb, .step = step + 1, .disturbance = Disturb::kCommit},
                {.kind = Move::Kind::kFinish, .step = step + 1, .again = true}});
}

AtStep::Lines tell_slow_commit(int /*value*/) {
  return {.at_delivery = "that delivery's transaction stays open", .before_extra_run = "the open transaction commits"};
}

std::string why_no_transaction(const PipelineShape& shape) {
  return shape.delivers_to_sql_server ? why_no_later_run_takes_over(shape)
                                      : "needs a source in table mode on a SQL server";
}

}  // namespace

FaultType slow_commit_fault() {
  return {.name = "slow-commit",
          .needs_records = true,
          .why_skipped = why_no_transaction,
          .scheduling = at_each_step<Fault::kSlowCommit, 1>(),
          .at_step = AtStep{.read = read_slow_commit,
                            .write = [](int) { return std::string("true"); },
                            .why_misplaced = why_it_cannot_stay_open,
                            .rearrange = commit_after_next_step,
                            .tell = tell_slow_commit}};
}

}  // namespace samesink
