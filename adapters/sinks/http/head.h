#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapters/sinks/http/exchange.h"

namespace samesink::http {

/// A request up to its body.
struct Head {
  Request request;
  /// What httplib gets in its place: only what tells how to read the body and whether to go on. httplib itself
  /// refuses long lines, a second "?" and methods that it does not know, and takes forms and ranges apart.
  std::string plain;
};

/// Whether `text` starts as a method does, and not as TLS or another binary protocol.
[[nodiscard]] bool starts_like_request(std::string_view text);

/// `text` ends with the empty line. Nothing if it is not HTTP/1.
[[nodiscard]] std::optional<Head> read_head(std::string_view text, bool decompresses);

}  // namespace samesink::http
