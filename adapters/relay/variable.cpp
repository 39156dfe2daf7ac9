#include "adapters/relay/variable.h"

#include <algorithm>
#include <cctype>

namespace samesink {

std::string read_url_variable(const TomlTable& table, const std::optional<std::string>& usual) {
  const std::string hint = "name the variable that the pipeline reads its URL from, as in env = \"SERVICE_URL\"";
  if (!table.has("env")) {
    if (!usual) {
      table.fail("env", "is missing", hint);
    }
    return *usual;
  }
  std::string name = table.required_string("env");
  if (!std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; })) {
    table.fail("env", "is not the name of a variable", hint);
  }
  return name;
}

}  // namespace samesink
