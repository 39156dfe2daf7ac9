// Saves real seconds. Where some clock cannot be moved, such as that of the user's own server, time still passes by
// moving the others; a service is taken for quiet once it has been so for twice as long as it ever paused in a
// run that was waited for; and a step is given up at its first timeout.
//
// The first two are sound while runs do not set the unmoved clock against another, and a service pauses no longer. No
// single run shows that, so the first clean run really waits, and the second, which does not, must end the same. The
// last can only nominate a failure, whose confirmation makes every attempt.

#include "harness/engine/reductions/reduction.h"

namespace samesink {

Reduction no_wait_reduction() { return {.name = "no-wait", .skips_waits = true}; }

}  // namespace samesink
