#include "adapters/sources/lax_json.h"

namespace samesink {

std::string quote_non_finite(std::string_view json, std::string_view prefix) {
  std::string strict;
  bool in_string = false;
  bool escaped = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    const std::string_view rest = json.substr(at);
    if (!in_string && (rest.starts_with("NaN") || rest.starts_with("Infinity") || rest.starts_with("-Infinity"))) {
      const std::string_view word = rest.substr(0, rest.find_first_of("Ny", 1) + 1);
      strict.append("\"").append(prefix).append(word).append("\"");
      at += word.size() - 1;
    } else {
      strict += c;
    }
    in_string = in_string != (c == '"' && !escaped);
    escaped = c == '\\' && !escaped;
  }
  return strict;
}

}  // namespace samesink
