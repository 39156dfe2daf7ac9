#include "adapters/base/error.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {

// Each is defined in its fault's own file.
FaultType abandon_fault();
FaultType arrive_fault();
FaultType blackout_fault();
FaultType clock_fault();
FaultType combined_fault();
FaultType concurrent_fault();
FaultType duplicate_fault();
FaultType evict_fault();
FaultType http_error_fault();
FaultType kill_fault();
FaultType late_apply_fault();
FaultType late_fault();
FaultType lost_ack_fault();
FaultType outage_fault();
FaultType overlap_fault();
FaultType partial_failure_fault();
FaultType pause_fault();
FaultType power_loss_fault();
FaultType rebalance_fault();
FaultType rebatch_fault();
FaultType reorder_fault();
FaultType replay_fault();
FaultType rerun_fault();
FaultType rewind_fault();
FaultType rotate_fault();
FaultType slow_commit_fault();
FaultType straggler_fault();
FaultType terminate_fault();
FaultType trickle_fault();

const std::vector<FaultType>& fault_types() {
  // A new fault goes at the end.
  static const std::vector<FaultType> types = {
      rerun_fault(),     replay_fault(),     duplicate_fault(), reorder_fault(),        late_fault(),
      kill_fault(),      concurrent_fault(), lost_ack_fault(),  outage_fault(),         arrive_fault(),
      combined_fault(),  rebatch_fault(),    overlap_fault(),   terminate_fault(),      http_error_fault(),
      evict_fault(),     power_loss_fault(), clock_fault(),     rebalance_fault(),      blackout_fault(),
      straggler_fault(), late_apply_fault(), pause_fault(),     slow_commit_fault(),    rotate_fault(),
      trickle_fault(),   rewind_fault(),     abandon_fault(),   partial_failure_fault()};
  return types;
}

const Scheduling& scheduling_of(Fault fault) {
  const std::optional<Scheduling>& scheduling = type_of(fault).scheduling;
  require(scheduling.has_value(), "the fault changes what is delivered or run");
  return *scheduling;
}

const AtPoint& at_point_of(Fault fault) {
  const std::optional<AtPoint>& at_point = type_of(fault).at_point;
  require(at_point.has_value(), "the fault strikes at a point");
  return *at_point;
}

}  // namespace samesink
