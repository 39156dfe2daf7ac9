#include <algorithm>

#include "harness/engine/oracles/oracle.h"

namespace samesink {

/// The sinks must end as the clean run's do.
Differences equal_oracle(const History& trial, const History& clean) {
  Differences differences;
  for (std::size_t index = 0; trial.reading && index < clean.reading->parts.size(); ++index) {
    const Reading::Part& part = clean.reading->parts[index];
    CompareRules rules = part.rules;
    rules.skip_expiring = trial.evicted;
    std::ranges::move(diff(part.sink, part.snapshot, trial.reading->parts[index].snapshot, rules),
                      std::back_inserter(differences));
  }
  return differences;
}

}  // namespace samesink
