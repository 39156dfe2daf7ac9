#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "harness/machine/launchers/python_commands.h"
#include "harness/machine/tracer/launcher.h"
#include "harness/machine/tracer/paths.h"

namespace samesink {

/// What one worker's launchers may use.
struct LauncherContext {
  const Paths& paths;
  PythonCommands& python;             ///< Shared by all workers.
  std::chrono::milliseconds timeout;  ///< Of a run.
};

[[nodiscard]] std::vector<std::unique_ptr<Launcher>> all_launchers(const LauncherContext& context);

}  // namespace samesink
