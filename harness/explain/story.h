#pragma once

#include <string>
#include <vector>

#include "harness/explain/evidence.h"

namespace samesink {

/// "run", "retry", "beside": what an attempt that is no race is called.
[[nodiscard]] std::string name_of(const Attempt& attempt, const Spec& spec);

/// What happened, in a line for each delivery and attempt. A race shows only the events that the other run could
/// notice.
[[nodiscard]] std::vector<StoryLine> tell_story(const Evidence& evidence, const Spec& spec);

}  // namespace samesink
