#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr int kAfterAll = INT32_MAX;

int read_delay(const TomlTable& table) { return static_cast<int>(table.integer("behind", 1).value_or(kAfterAll)); }

std::string write_delay(int code) { return code == kAfterAll ? "" : std::to_string(code); }

/// Behind the next change, which is usually its own resend, and behind them all.
std::vector<Opening> late_openings(const Site& /*site*/) { return {{.code = 1}, {.code = kAfterAll}}; }

void inject_late_request(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Answer{Answer::Kind::kDefer, target.injection.code});
}

std::string mark_late_request(const Effect& /*effect*/, When /*when*/, int /*code*/) {
  return "connection lost with no reply to";
}

}  // namespace

FaultType late_apply_fault() {
  return {.name = "late-apply",
          .why_skipped = why_no_request,
          .at_point = AtPoint{.reach = AtPoint::Reach::kRequests,
                              .can_strike = [](const Effect& effect) { return effect.commits && !effect.reads_only; },
                              .moments = only_before(),
                              .code_key = "behind",
                              .read_code = read_delay,
                              .write_code = write_delay,
                              .openings = late_openings,
                              .inject = inject_late_request,
                              .mark = mark_late_request}};
}

}  // namespace samesink
