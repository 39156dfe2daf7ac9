#include "harness/engine/oracles/oracle.h"

namespace samesink {

/// Every step, and `settle`, must succeed within its retries.
Differences stuck_oracle(const History& trial, const History& /*clean*/) {
  return trial.stuck.empty() ? Differences{} : Differences{{.symptom = Symptom::kStuck, .note = trial.stuck}};
}

}  // namespace samesink
