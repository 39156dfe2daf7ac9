#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "harness/machine/tracer/call.h"

namespace samesink {

/// Finds the locks that a run has let go of by closing a file or a socket, for which there is no call to stop at.
class HeldLocks {
 public:
  void note(const Call& done);
  /// Unlock events for those that are free now. `threads` gives the run's.
  [[nodiscard]] std::vector<Effect> released(const std::function<std::vector<pid_t>()>& threads);

 private:
  std::vector<std::pair<std::string, Effect>> held_;  ///< Each with its real path or its socket.
};

}  // namespace samesink
