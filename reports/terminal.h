#pragma once

#include <string>

#include "reports/report.h"

namespace samesink {

/// One finding in full, as a terminal without colour shows it.
[[nodiscard]] std::string render_finding_text(const Finding& finding, const Report& report);

}  // namespace samesink
