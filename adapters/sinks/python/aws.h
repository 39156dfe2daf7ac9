#pragma once

#include <string>

#include "adapters/os/spawn.h"

namespace samesink {

/// Lead an AWS client to `endpoint` with dummy keys, and away from the caller's profiles and the metadata service.
[[nodiscard]] Environment aws_variables(const std::string& endpoint);

}  // namespace samesink
