#include <algorithm>

#include "harness/engine/oracles/oracle.h"

namespace samesink {

/// The spec's assertions must hold, and readers must have seen nothing half done. One that the clean run breaks is that
/// run's finding, and no fault's.
Differences assertion_oracle(const History& trial, const History& clean) {
  Differences broken = trial.reading ? trial.reading->broken_assertions : Differences{};
  std::erase_if(broken, [&](const Difference& one) {
    return std::ranges::count(clean.reading->broken_assertions, table_of(one), table_of) > 0;
  });
  return broken;
}

}  // namespace samesink
