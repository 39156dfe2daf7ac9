#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

const std::map<std::string, When>& crash_moments() {
  static const std::map<std::string, When> moments = {
      {"before", When::kBefore}, {"during", When::kDuring}, {"after", When::kAfter}, {"at", When::kBefore}};
  return moments;
}

/// A crash before an effect leaves what one after the previous effect does, unless a mapped file came between.
std::vector<Opening> crash_openings(const Site& site) {
  std::vector<Opening> openings;
  if (site.is_first || site.effect.after_mapping) {
    openings.push_back({.when = When::kBefore});
  }
  if (site.effect.can_be_torn()) {
    openings.push_back({.when = When::kDuring});
  }
  openings.push_back({.when = When::kAfter});
  return openings;
}

void inject_kill(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  if (target.injection.points[0].when == When::kDuring) {
    actions.emplace_back(Answer{Answer::Kind::kTear});
  }
  actions.emplace_back(Signal::kKill);
}

void inject_power_loss(const Target& target, std::vector<Action>& actions) {
  inject_kill(target, actions);
  actions.emplace_back(Disturb::kLoseUnsynced);
}

std::string mark_kill(const Effect& /*effect*/, When when, int /*code*/) { return "killed " + name_of(when); }

std::string mark_power_loss(const Effect& /*effect*/, When when, int /*code*/) { return "power lost " + name_of(when); }

}  // namespace

FaultType kill_fault() {
  return {.name = "kill",
          .on_by_default = true,
          .at_point = AtPoint{.nature = AtPoint::Nature::kCrash,
                              .moments = crash_moments(),
                              .openings = crash_openings,
                              .inject = inject_kill,
                              .mark = mark_kill}};
}

FaultType power_loss_fault() {
  return {.name = "power-loss",
          .at_point = AtPoint{.nature = AtPoint::Nature::kPowerCut,
                              .moments = crash_moments(),
                              .openings = crash_openings,
                              .inject = inject_power_loss,
                              .mark = mark_power_loss}};
}

}  // namespace samesink
