#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

void inject_race(const Target& target, std::vector<Action>& actions) {
  Start second = target.first;
  second.run = 1;
  second.program = program_in(target.injection, 1);
  actions.emplace_back(target.advance_to(0));
  if (brings_next_delivery(target.injection.fault)) {
    ++second.step;
    second.attempt = 1;
    actions.emplace_back(Deliver{second.scenario, second.step, Deliver::Part::kAccumulating});
  }
  actions.emplace_back(second);
  const std::size_t switches = target.injection.points.size();
  for (std::size_t index = 1; index < switches; ++index) {
    actions.emplace_back(target.advance_to(index));
  }
  actions.emplace_back(Advance{.run = static_cast<int>(switches % 2)});
}

std::string mark_switch(const Effect& /*effect*/, When when, int /*code*/) { return "paused " + name_of(when); }

int read_beside(const TomlTable& table) {
  const std::optional<std::string> run = table.choice("beside", {"a", "b"});
  return run ? (run == "a" ? kBesideIsA : kBesideIsB) : 0;
}

std::string write_beside(int code) { return code == 0 ? "" : (code == kBesideIsA ? R"("A")" : R"("B")"); }

std::string why_runs_cannot_overlap(const PipelineShape& shape) {
  return shape.is_service ? "a service has no run for each batch; arrive lands a batch while it works" : "";
}

AtPoint race(bool of_two_batches) {
  return {.reach = AtPoint::Reach::kLooks,
          .nature = AtPoint::Nature::kInterleaving,
          .races = true,
          .brings_next_delivery = of_two_batches,
          .openings = between_events,
          .inject = inject_race,
          .mark = mark_switch};
}

}  // namespace

FaultType concurrent_fault() {
  AtPoint at_point = race(false);
  at_point.code_key = "beside";
  at_point.read_code = read_beside;
  at_point.write_code = write_beside;
  return {.name = "concurrent", .on_by_default = true, .at_point = at_point};
}

FaultType overlap_fault() {
  return {.name = "overlap", .needs_records = true, .why_skipped = why_runs_cannot_overlap, .at_point = race(true)};
}

}  // namespace samesink
