#include <algorithm>

#include "harness/engine/oracles/oracle.h"

namespace samesink {

// Each is defined in its own file.
Differences assertion_oracle(const History& trial, const History& clean);
Differences equal_oracle(const History& trial, const History& clean);
Differences stuck_oracle(const History& trial, const History& clean);

Differences judge(const History& trial, const History& clean) {
  Differences differences;
  for (const Oracle oracle : {stuck_oracle, equal_oracle, assertion_oracle}) {
    std::ranges::move(oracle(trial, clean), std::back_inserter(differences));
  }
  std::ranges::stable_sort(differences, {}, [](const Difference& difference) {
    return std::pair(difference.only_generated, difference.symptom);
  });
  return differences;
}

Differences compare(const std::shared_ptr<const Reading>& clean, const std::shared_ptr<const Reading>& now) {
  return judge({.reading = now}, {.reading = clean});
}

}  // namespace samesink
