#include "scenarios/fault.h"

#include <algorithm>

#include "scenarios/text.h"

namespace samesink {

std::string name_of(Fault fault) { return std::string(kFaultNames.at(static_cast<std::size_t>(fault))); }

std::vector<std::string> names_of(const std::vector<Fault>& faults) {
  std::vector<std::string> names(faults.size());
  std::ranges::transform(faults, names.begin(), [](Fault fault) { return name_of(fault); });
  return names;
}

std::optional<Fault> fault_named(std::string_view name) {
  const auto* found = std::ranges::find(kFaultNames, lower_case(trim(name)));
  if (found == kFaultNames.end()) {
    return std::nullopt;
  }
  return static_cast<Fault>(found - kFaultNames.begin());
}

std::vector<Fault> all_faults() {
  std::vector<Fault> faults(kFaultNames.size());
  std::ranges::generate(faults, [next = 0]() mutable { return static_cast<Fault>(next++); });
  return faults;
}

std::vector<Fault> default_faults() {
  std::vector<Fault> faults = all_faults();
  std::erase_if(faults, [](Fault fault) { return fault > Fault::kCombined; });
  return faults;
}

bool strikes_at_point(Fault fault) {
  return stops_at_looks(fault) || fault == Fault::kKill || fault == Fault::kLostAck || fault == Fault::kOutage ||
         fault == Fault::kTerminate || fault == Fault::kHttpError || fault == Fault::kPowerLoss;
}

}  // namespace samesink
