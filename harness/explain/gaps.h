#pragma once

#include <string>
#include <vector>

#include "harness/spec/spec.h"

namespace samesink {

/// What the records never have, where the spec suggests that real ones do. A pass says nothing of it.
[[nodiscard]] std::vector<std::string> gaps_in(const Spec& spec, const Dataset& data);

}  // namespace samesink
