#include "scenarios/faults/fault_type.h"

namespace samesink {

FaultType kill_fault();

FaultType abandon_fault() {
  AtPoint at_point = *kill_fault().at_point;
  at_point.ends_step = true;
  at_point.mark = [](const Effect&, When when, int) { return "killed, never to be retried, " + name_of(when); };
  return {.name = "abandon", .needs_records = true, .why_skipped = why_no_later_run_takes_over, .at_point = at_point};
}

}  // namespace samesink
