#include "harness/init/init.h"
namespace samesink {
int init_command(const std::vector<std::string>&) { return 2; }
}  // namespace samesink
