#include "adapters/base/error.h"

#include <fmt/core.h>

#include <utility>

namespace samesink {
namespace {

std::string located(const Location& where, const std::string& message) {
  std::string place = where.file;
  if (where.line > 0) {
    place += fmt::format(":{}", where.line);
    if (where.column > 0) {
      place += fmt::format(":{}", where.column);
    }
  }
  return place.empty() ? message : fmt::format("{}: {}", place, message);
}

}  // namespace

UserError::UserError(const std::string& message, std::string hint)
    : std::runtime_error(message), hint_(std::move(hint)) {}

UserError::UserError(const Location& where, const std::string& message, std::string hint)
    : UserError(located(where, message), std::move(hint)) {}

void require(bool holds, std::string_view invariant, std::source_location where) {
  if (!holds) {
    throw std::logic_error(fmt::format("internal error in {}: expected that {}", where.function_name(), invariant));
  }
}

}  // namespace samesink
