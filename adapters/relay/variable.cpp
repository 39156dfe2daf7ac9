#include "adapters/relay/variable.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <random>

#include "adapters/os/spawn.h"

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

std::string read_password(const TomlTable& table) {
  std::string text = table.required_string("password");
  if (!text.starts_with("${") || !text.ends_with('}')) {
    return text;
  }
  text = current_environment()[text.substr(2, text.size() - 3)];
  if (text.empty()) {
    table.fail("password", "names a variable that is not set", "export it; any value that the job gets too will do");
  }
  return text;
}

std::string random_digits() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

}  // namespace samesink
