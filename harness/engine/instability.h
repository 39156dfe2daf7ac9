#pragma once

#include <string>
#include <vector>

#include "harness/spec/spec.h"
#include "reports/report.h"

// What to tell a user whose sinks differ for no fault of the pipeline's.

namespace samesink {

/// Why two clean runs that differ like this allow no verdict, with the spec line that would.
[[nodiscard]] Note explain_instability(const std::vector<Difference>& differences, const Spec& spec);

/// The `ignore` globs for the columns that a difference is confined to, or else the `exclude` glob for its table.
[[nodiscard]] std::vector<std::string> globs_to_ignore(const Difference& difference, const Spec& spec);

/// Those globs as lines to paste into the spec.
[[nodiscard]] std::string lines_to_ignore(const std::vector<Difference>& differences, const Spec& spec);

}  // namespace samesink
