#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr int kLetGo = 1;

bool can_be_held(const Effect& effect) {
  return !effect.is_bookkeeping() && effect.op != Op::kSync && !effect.session_only;
}

int read_end(const TomlTable& table) { return table.choice("then", {"kill", "go"}) == "go" ? kLetGo : 0; }

std::string write_end(int code) { return code == kLetGo ? R"("go")" : ""; }

std::vector<Opening> straggler_openings(const Site& site) {
  return site.effect.has_company ? std::vector<Opening>{{}, {.code = kLetGo}} : std::vector<Opening>{};
}

void inject_straggler(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Answer{Answer::Kind::kHold});
  actions.emplace_back(Advance{.until_stalled = true});
  actions.push_back(target.injection.code == kLetGo ? Action(Answer{Answer::Kind::kRelease}) : Signal::kKill);
}

std::string mark_straggler(const Effect& /*effect*/, When /*when*/, int /*code*/) {
  return "the rest of the run goes ahead of";
}

std::string why_nothing_overtakes(const PipelineShape& shape) {
  return shape.has_company ? "" : "the clean run does one thing at a time";
}

}  // namespace

FaultType straggler_fault() {
  return {.name = "straggler",
          .on_by_default = true,
          .why_skipped = why_nothing_overtakes,
          .at_point = AtPoint{.nature = AtPoint::Nature::kOvertaking,
                              .can_strike = can_be_held,
                              .moments = only_before(),
                              .code_key = "then",
                              .read_code = read_end,
                              .write_code = write_end,
                              .openings = straggler_openings,
                              .inject = inject_straggler,
                              .mark = mark_straggler}};
}

}  // namespace samesink
