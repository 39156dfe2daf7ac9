#include "harness/engine/reductions/reduction.h"

namespace samesink {

// Each is defined in its own file.
Reduction commute_reduction();
Reduction no_wait_reduction();
Reduction same_rows_reduction();
Reduction same_state_reduction();

Reductions all_reductions() {
  return {same_rows_reduction(), same_state_reduction(), commute_reduction(), no_wait_reduction()};
}

}  // namespace samesink
