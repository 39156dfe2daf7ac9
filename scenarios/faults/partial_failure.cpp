#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

int read_refused(const TomlTable& table) {
  return table.choice("refuse", {"first", "last"}) == "last" ? kRefuseLast : kRefuseFirst;
}

std::string write_refused(int code) { return code == kRefuseLast ? R"("last")" : R"("first")"; }

std::vector<Opening> batch_openings(const Site& /*site*/) { return {{.code = kRefuseFirst}, {.code = kRefuseLast}}; }

std::string mark_refused(const Effect& /*effect*/, When /*when*/, int code) {
  return std::string("the reply lists as failed the ") + (code == kRefuseLast ? "last" : "first") + " entry of";
}

std::string why_no_batch(const PipelineShape& shape) {
  return shape.sends_batches ? "" : "the clean run sends no batch of several entries to an aws sink";
}

}  // namespace

FaultType partial_failure_fault() {
  return {.name = "partial-failure",
          .on_by_default = true,
          .why_skipped = why_no_batch,
          .at_point = AtPoint{.reach = AtPoint::Reach::kRequests,
                              .can_strike = [](const Effect& effect) { return effect.is_batch; },
                              .moments = only_before(),
                              .code_key = "refuse",
                              .read_code = read_refused,
                              .write_code = write_refused,
                              .openings = batch_openings,
                              .inject = inject_failure,
                              .mark = mark_refused}};
}

}  // namespace samesink
