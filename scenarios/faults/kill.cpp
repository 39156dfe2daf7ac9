#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

const std::map<std::string, When>& crash_moments() {
  static const std::map<std::string, When> moments = {
      {"before", When::kBefore}, {"during", When::kDuring}, {"after", When::kAfter}, {"at", When::kBefore}};
  return moments;
}

/// A kill before an effect leaves what one after the previous effect does, so it is no point of its own.
std::vector<Opening> kill_openings(const Site& site, std::uint64_t& /*epoch*/) {
  std::vector<Opening> openings;
  if (site.starts_afresh) {
    openings.push_back({.when = When::kBefore, .sameness = site.before});
  }
  if (site.effect.can_be_torn()) {
    openings.push_back({.when = When::kDuring, .sameness = site.during});
  }
  openings.push_back({.when = When::kAfter, .sameness = site.after, .likely = site.publishes()});
  return openings;
}

/// An unsynced write is lost whole, so a power cut after it is the same as one before it.
std::vector<Opening> power_loss_openings(const Site& site, std::uint64_t& epoch) {
  std::vector<Opening> openings;
  if (site.is_first) {
    openings.push_back({.when = When::kBefore, .sameness = Hasher().add(epoch).digest()});
  }
  epoch += site.effect.op != Op::kWrite || site.synced ? 1 : 0;
  openings.push_back({.when = When::kAfter, .sameness = Hasher().add(epoch).digest(), .likely = site.publishes()});
  return openings;
}

Order order_kill(const Effect& /*effect*/, When when, int /*code*/) {
  return {Order::Kind::kKill, 0, "killed " + name_of(when)};
}

Order order_power_loss(const Effect& /*effect*/, When when, int /*code*/) {
  return {Order::Kind::kKill, 0, "power lost " + name_of(when)};
}

}  // namespace

FaultType kill_fault() {
  return {.name = "kill",
          .on_by_default = true,
          .at_point = AtPoint{.moments = crash_moments(), .openings = kill_openings, .order = order_kill}};
}

FaultType power_loss_fault() {
  return {.name = "power-loss",
          .at_point = AtPoint{.moments = crash_moments(), .openings = power_loss_openings, .order = order_power_loss}};
}

}  // namespace samesink
