#pragma once

#include <string>

namespace samesink {

[[nodiscard]] std::string version();

}  // namespace samesink
