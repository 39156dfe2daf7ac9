#include "adapters/os/cache.h"

#include "adapters/base/error.h"
#include "adapters/os/spawn.h"

namespace samesink {

std::filesystem::path cache_folder() {
  Environment variables = current_environment();
  const std::filesystem::path chosen = variables["XDG_CACHE_HOME"];
  if (!chosen.is_absolute() && variables["HOME"].empty()) {
    throw UserError("samesink has no cache, since neither XDG_CACHE_HOME nor HOME is set");
  }
  return (chosen.is_absolute() ? chosen : std::filesystem::path(variables["HOME"]) / ".cache") / "samesink";
}

}  // namespace samesink
