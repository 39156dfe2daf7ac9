#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/base/printable.h"
#include "reports/report.h"

namespace samesink {

struct TerminalStyle {
  bool colour = false;
  std::size_t width = 120;
};

/// The whole result. For Verdict::kError, the message and its hint, after any failure that was seen.
[[nodiscard]] std::string render_terminal(const Report& report, const TerminalStyle& style);
/// One line for a finding that has just been confirmed, while the check goes on.
[[nodiscard]] std::string render_news(const Finding& finding, const TerminalStyle& style);
[[nodiscard]] std::string render_json(const Report& report);
[[nodiscard]] std::string render_junit(const Report& report);
[[nodiscard]] std::string render_html(const Report& report);
[[nodiscard]] std::string render_markdown(const Report& report);

/// The inverse of `render_json`. Throws a UserError that names `file_name`.
[[nodiscard]] Report parse_json_report(std::string_view text, const std::string& file_name);

/// The report that the unsharded check would have given. Throws UserError for a shard that is
/// missing, repeated or from another check.
[[nodiscard]] Report merge_shards(const std::vector<Report>& shards);

}  // namespace samesink
