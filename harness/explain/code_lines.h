#pragma once

#include <vector>

#include "harness/explain/code_search.h"
#include "harness/explain/evidence.h"

namespace samesink {

/// The lines that made the effects which a finding's story and cause name, in the order that they are named. If they
/// name none that can be placed, the line that writes the table.
[[nodiscard]] std::vector<CodeLine> locate_effects(const Finding& finding, const Evidence& evidence,
                                                   const CodeFiles& files);

}  // namespace samesink
