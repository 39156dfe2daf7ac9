#pragma once

#include <vector>

#include "adapters/compare/snapshot.h"
#include "adapters/sinks/http/exchange.h"

namespace samesink::http {

/// What a request says: a row for each element of a JSON array or line of NDJSON, and otherwise one. A JSON
/// object's members and a form's fields are columns, as is each query parameter, with "?" before its name.
[[nodiscard]] std::vector<Fields> rows_of(const Request& request);

}  // namespace samesink::http
