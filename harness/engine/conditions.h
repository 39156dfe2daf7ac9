#pragma once

#include <map>
#include <string>

#include "harness/engine/clean_run.h"

namespace samesink {

/// What becomes of the reductions once the clean runs are made. Both are by name.
struct Conditions {
  std::map<std::string, Reduction> learnt;
  std::map<std::string, std::string> unmet;  ///< Why each must be turned off.
};

/// Tries the conditions that no attempt shows by itself. The player's machine is at the end of the second clean run.
[[nodiscard]] Conditions try_conditions(Player& player, const Scenario& clean, const CleanRun& cold, const Spec& spec);

}  // namespace samesink
