#include "harness/engine/reductions/reduction.h"

namespace samesink {

// Each is defined in its own file.
Reduction commute_reduction();
Reduction no_wait_reduction();
Reduction same_rows_reduction();
Reduction same_state_reduction();
Reduction warm_start_reduction();

Reductions all_reductions() {
  // With fewer, either costs more than it saves.
  constexpr std::size_t kLeastEffects = 12;
  return {unread_reduction(kLeastEffects),
          same_rows_reduction(),
          same_state_reduction(),
          overwritten_reduction(kLeastEffects),
          commute_reduction(),
          no_wait_reduction(),
          warm_start_reduction()};
}

}  // namespace samesink
