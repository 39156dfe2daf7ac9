#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "adapters/relay/listener.h"

namespace samesink::http {

struct Request {
  std::string method;
  std::string target;                          ///< As it was sent.
  std::string path;                            ///< Decoded.
  std::string query;                           ///< As it was sent, without its "?".
  std::map<std::string, std::string> headers;  ///< By name, in lower case.
  std::string body;                            ///< Whole.

  /// Empty if there is none.
  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct Response {
  int status = 200;
  std::string body = "{}";
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;  ///< Any others.
};

/// Gives nothing to have the connection closed with no response.
using Answer = std::function<std::optional<Response>(const Request&)>;

/// Speaks HTTP/1.1 on one connection until it ends. `answer` never sees a request that was cut short.
/// Unless it `decompresses`, a body stays in its Content-Encoding.
void serve_connection(Caller& caller, const Answer& answer, bool decompresses = true);

}  // namespace samesink::http
