#include <cerrno>

#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr std::uint64_t kSmallestPage = 512;

bool can_fail(const Effect& effect, bool /*to_http_sink*/) { return effect.changes_file() || !effect.sink.empty(); }

int read_errno(const TomlTable& table) { return table.choice("error", {"enospc", "eio"}) == "eio" ? EIO : ENOSPC; }

std::string write_errno(int code) { return code == EIO ? "\"EIO\"" : ""; }

/// A failure's consequences depend on the code that meets it. Only within a database's own protocol is that the same
/// code each time.
std::vector<Opening> outage_openings(const Site& site, std::uint64_t& epoch) {
  const Effect& effect = site.effect;
  const bool needs_room = effect.op == Op::kCreate || effect.op == Op::kWrite || effect.op == Op::kLink;
  Opening opening{.code = effect.op == Op::kRequest ? 0 : (needs_room ? ENOSPC : EIO), .likely = effect.commits};
  if (effect.is_bookkeeping() && site.before) {
    opening.sameness = Hasher().add(epoch).add(*site.before).add(effect.path).digest();
  }
  // Each page in a journal may be another statement's, with other error handling around it.
  const bool journals_page =
      effect.op == Op::kWrite && effect.offset > 0 && effect.size >= kSmallestPage && effect.path.ends_with("-journal");
  epoch += !opening.sameness || journals_page ? 1 : 0;
  return {opening};
}

Order order_outage(const Effect& effect, When /*when*/, int code) {
  if (effect.op == Op::kRequest) {
    return {Order::Kind::kFail, 0, "connection lost before"};
  }
  return {Order::Kind::kFail, code, code == EIO ? "EIO instead of" : "ENOSPC instead of"};
}

}  // namespace

FaultType outage_fault() {
  return {.name = "outage",
          .on_by_default = true,
          .at_point = AtPoint{.can_strike = can_fail,
                              .moments = {{"at", When::kBefore}, {"before", When::kBefore}},
                              .code_key = "error",
                              .read_code = read_errno,
                              .write_code = write_errno,
                              .openings = outage_openings,
                              .order = order_outage}};
}

}  // namespace samesink
