#include "scenarios/faults/fault_type.h"

namespace samesink {

FaultType combined_fault() {
  return {.name = "combined",
          .on_by_default = true,
          .builds_on = BuildsOn{.fault = Fault::kKill,
                                .twice = true,
                                .before_retry = Injection{Fault::kArrive, {{When::kBefore, "*", 1}}},
                                .mixes = true}};
}

}  // namespace samesink
