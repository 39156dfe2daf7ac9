#include "harness/machine/launchers/registry.h"

namespace samesink {

// Each is defined in its own file.
std::unique_ptr<Launcher> cpython_launcher(const LauncherContext& context);
std::unique_ptr<Launcher> jvm_launcher();

std::vector<std::unique_ptr<Launcher>> all_launchers(const LauncherContext& context) {
  std::vector<std::unique_ptr<Launcher>> launchers;
  launchers.push_back(cpython_launcher(context));
  launchers.push_back(jvm_launcher());
  return launchers;
}

}  // namespace samesink
