#include "harness/cli/version.h"

namespace samesink {

std::string version() { return SAMESINK_VERSION; }

}  // namespace samesink
