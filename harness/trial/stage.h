#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "adapters/os/spawn.h"
#include "harness/machine/requests.h"
#include "harness/machine/tracer/network.h"
#include "harness/machine/workspace/workspace.h"
#include "harness/trial/policy.h"

namespace samesink {

struct Launch {
  SpawnOptions process;
  std::string input;  ///< The file for its standard input, if any.
  std::chrono::milliseconds timeout{};
  std::chrono::milliseconds grace{};
  std::optional<std::chrono::milliseconds> until_idle;
};

/// The parts of a worker that its runs touch.
struct Venue {
  Paths& paths;
  Network& network;
  Workspace& workspace;
  Requests& desk;
  /// Lets the sink that owns a file label an event on it.
  std::function<void(Effect&)> describe;
};

/// Runs one command, or races two, under `policies`: the first of them to give an order is obeyed. When it returns
/// or throws, no process of theirs is alive and the desk drops their requests.
///
/// This is the one gate. Calls from the tracer and requests from the proxies wait in their run's queue, and start one
/// at a time. In a race only one run's queue moves; the second run starts at the first switch. The turn also
/// passes when the moving run waits for the other, and if they keep waiting for each other both move freely.
[[nodiscard]] Performance perform(const Venue& venue, const std::vector<Launch>& launches,
                                  const std::vector<Policy*>& policies);

}  // namespace samesink
