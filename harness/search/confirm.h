#pragma once

#include <optional>

#include "harness/explain/evidence.h"
#include "harness/search/ledger.h"

namespace samesink {

struct Confirmation {
  /// Of the run that showed the failure. Nothing if none did.
  std::optional<Evidence> evidence;
  FailureKind kind;
  std::size_t tries = 0;
  std::size_t reproduced = 0;
  /// How the clean runs on either side of it differ. If they do, it proves nothing.
  std::vector<Difference> instability;
};

/// Really runs `scenario` from the start, between two real clean runs, with real waits between deliveries.
/// One that passes at first is tried a few more times, for its rate.
[[nodiscard]] Confirmation confirm(Player& player, const Scenario& scenario);

}  // namespace samesink
