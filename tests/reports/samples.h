#pragma once

#include <string>

#include "reports/report.h"

namespace samesink::test {

/// A failed check with something in every part: a kill, a second finding of the same cause, a race, a stuck run,
/// an accepted finding and a warning.
[[nodiscard]] Report failed_report();

[[nodiscard]] Report passed_report();
[[nodiscard]] Report error_report();

/// `failed_report()` with `text` in every place where users' text can stand.
[[nodiscard]] Report report_full_of(const std::string& text);

/// Markup, escape sequences, bidirectional controls, CI commands and bytes that are not UTF-8.
[[nodiscard]] std::string awkward_text();

}  // namespace samesink::test
