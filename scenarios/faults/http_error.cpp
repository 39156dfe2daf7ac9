#include <fmt/core.h>

#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

int read_status(const TomlTable& table) {
  const std::int64_t status = table.integer("status", 0).value_or(kServiceUnavailable);
  if (status != kTooManyRequests && status != kServiceUnavailable && status != kGatewayTimeout) {
    table.fail("status", "must be 429, 503 or 504");
  }
  return static_cast<int>(status);
}

std::vector<Opening> status_openings(const Site& /*site*/) {
  return {{.code = kTooManyRequests}, {.code = kServiceUnavailable}, {.code = kGatewayTimeout}};
}

std::string mark_status(const Effect& /*effect*/, When when, int status) {
  return fmt::format("answered {} {}", status, when == When::kAfter ? "after" : "instead of");
}

std::string why_no_status(const PipelineShape& shape) {
  if (!shape.has_http) {
    return "there is no http sink, nor any other that speaks HTTP";
  }
  return shape.sends_http ? "" : "the clean run sends no request to an http sink";
}

}  // namespace

FaultType http_error_fault() {
  return {.name = "http-error",
          .why_skipped = why_no_status,
          .at_point = AtPoint{.reach = AtPoint::Reach::kRequests,
                              .can_strike = [](const Effect& effect) { return effect.takes_status; },
                              .moments = only_before(),
                              .code_key = "status",
                              .read_code = read_status,
                              .write_code = [](int status) { return std::to_string(status); },
                              .comes_after = [](int status) { return status == kGatewayTimeout; },
                              .openings = status_openings,
                              .inject = inject_failure,
                              .mark = mark_status}};
}

}  // namespace samesink
