#include "scenarios/faults/fault_type.h"

namespace samesink {

// It has no trials of its own: the search makes them from the other faults.
FaultType combined_fault() { return {.name = "combined", .on_by_default = true}; }

}  // namespace samesink
