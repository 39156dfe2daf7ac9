#include "adapters/sinks/http/head.h"

#include <fmt/core.h>

#include <cctype>

#include "adapters/base/text.h"
#include "adapters/sinks/file_url.h"

namespace samesink::http {
namespace {

/// Takes the text up to `separator`, and that too.
std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + separator.size()));
  return taken;
}

}  // namespace

bool starts_like_request(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0;
}

std::optional<Head> read_head(std::string_view text, bool decompresses) {
  std::string_view line = take_until(text, "\r\n");
  Head head;
  Request& request = head.request;
  request.method = take_until(line, " ");
  std::string_view target = take_until(line, " ");
  if (!starts_like_request(request.method) || target.empty() || (line != "HTTP/1.1" && line != "HTTP/1.0")) {
    return std::nullopt;
  }
  target = take_until(target, "#");
  request.target = target;
  request.path = path_of_url(take_until(target, "?"));
  request.query = target;
  head.plain = fmt::format("{} / {}\r\n", request.method == "HEAD" ? "HEAD" : "POST", line);
  while (!(line = take_until(text, "\r\n")).empty()) {
    const std::string name = lower_case(take_until(line, ":"));
    request.headers.emplace(name, trim(line));
  }
  for (const std::string name : {"content-length", "transfer-encoding", "content-encoding", "expect", "connection"}) {
    if (request.headers.contains(name) && (decompresses || name != "content-encoding")) {
      head.plain += fmt::format("{}: {}\r\n", name, request.header(name));
    }
  }
  const bool has_body = request.headers.contains("content-length") || request.headers.contains("transfer-encoding");
  head.plain += has_body ? "\r\n" : "content-length: 0\r\n\r\n";
  return head;
}

}  // namespace samesink::http
