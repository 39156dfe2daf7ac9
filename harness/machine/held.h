#pragma once

#include <sys/types.h>

#include "harness/machine/requests.h"
#include "harness/machine/tracer/call.h"

namespace samesink {

/// A call or a request that the gate holds.
struct Held {
  enum class Phase { kEntry, kReturn, kRelease };
  Phase phase = Phase::kEntry;
  int run = 0;
  Call call;
  pid_t thread = 0;
  Requests::Ticket ticket;
  long result = 0;
  std::size_t decoded_at = 0;  ///< The gate's count of changes when `call` was decoded.
};

}  // namespace samesink
