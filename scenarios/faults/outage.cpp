#include <cerrno>

#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

bool can_fail(const Effect& effect) { return effect.changes_file() || !effect.sink.empty(); }

int read_errno(const TomlTable& table) { return table.choice("error", {"enospc", "eio"}) == "eio" ? EIO : ENOSPC; }

std::string write_errno(int code) { return code == EIO ? "\"EIO\"" : ""; }

std::vector<Opening> outage_openings(const Site& site) {
  const Op op = site.effect.op;
  const bool needs_room = op == Op::kCreate || op == Op::kWrite || op == Op::kLink;
  return {{.code = op == Op::kRequest ? 0 : (needs_room ? ENOSPC : EIO)}};
}

std::string mark_outage(const Effect& effect, When /*when*/, int code) {
  if (effect.op == Op::kRequest) {
    return "connection lost before";
  }
  return code == EIO ? "EIO instead of" : "ENOSPC instead of";
}

}  // namespace

FaultType outage_fault() {
  return {.name = "outage",
          .on_by_default = true,
          .at_point = AtPoint{.can_strike = can_fail,
                              .moments = only_before(),
                              .code_key = "error",
                              .read_code = read_errno,
                              .write_code = write_errno,
                              .openings = outage_openings,
                              .inject = inject_failure,
                              .mark = mark_outage}};
}

}  // namespace samesink
