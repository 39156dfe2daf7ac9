#include "scenarios/fault.h"

#include <algorithm>

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {

std::string name_of(Fault fault) { return type_of(fault).name; }

std::vector<std::string> names_of(const std::vector<Fault>& faults) {
  std::vector<std::string> names(faults.size());
  std::ranges::transform(faults, names.begin(), [](Fault fault) { return name_of(fault); });
  return names;
}

std::optional<Fault> fault_named(std::string_view name) {
  const auto found = std::ranges::find(fault_types(), lower_case(trim(name)), &FaultType::name);
  if (found == fault_types().end()) {
    return std::nullopt;
  }
  return static_cast<Fault>(found - fault_types().begin());
}

std::vector<Fault> all_faults() {
  std::vector<Fault> faults(fault_types().size());
  std::ranges::generate(faults, [next = 0]() mutable { return static_cast<Fault>(next++); });
  return faults;
}

std::vector<Fault> default_faults() {
  std::vector<Fault> faults = all_faults();
  std::erase_if(faults, [](Fault fault) { return !type_of(fault).on_by_default; });
  return faults;
}

bool strikes_at_point(Fault fault) { return type_of(fault).at_point.has_value(); }

bool is_race(Fault fault) { return strikes_at_point(fault) && at_point_of(fault).races; }

bool needs_tracing(Fault fault) { return strikes_at_point(fault) || type_of(fault).builds_on.has_value(); }

bool can_strike(Fault fault, const Effect& effect) {
  const AtPoint& at_point = at_point_of(fault);
  const bool in_reach = at_point.reach == AtPoint::Reach::kRequests
                            ? effect.op == Op::kRequest && !effect.sink.empty()
                            : at_point.reach == AtPoint::Reach::kLooks || !effect.is_look();
  return in_reach && (at_point.can_strike == nullptr || at_point.can_strike(effect));
}

Advance Target::advance_to(std::size_t index) const {
  const AtPoint& at_point = at_point_of(injection.fault);
  Point point = injection.points.at(index);
  if (at_point.comes_after != nullptr && at_point.comes_after(injection.code)) {
    point.when = When::kAfter;
  }
  // A race's switches stop the two runs in turn.
  return {static_cast<int>(index % 2), std::move(point),
          [fault = injection.fault](const Effect& effect) { return can_strike(fault, effect); }};
}

Program program_in(const Injection& injection, int run) {
  const bool is_beside = is_race(injection.fault) && injection.code == (run == 0 ? kBesideIsA : kBesideIsB);
  return is_beside ? Program::kBeside : Program::kPipeline;
}

bool ends_step(Fault fault) { return strikes_at_point(fault) && at_point_of(fault).ends_step; }

bool brings_next_delivery(Fault fault) { return strikes_at_point(fault) && at_point_of(fault).brings_next_delivery; }

}  // namespace samesink
