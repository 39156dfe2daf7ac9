#include "adapters/sinks/duckdb_nested.h"

#include <algorithm>
#include <vector>

#include "adapters/base/text.h"

namespace samesink {
namespace {

/// DuckDB quotes any text that holds a bracket, a comma or a quote.
std::size_t quoted_size(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '\'') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return std::min(at + 1, text.size());
}

/// A list, a map or a struct that has not been closed yet.
struct OpenBracket {
  char opener = '\0';
  std::vector<std::string> items{1};

  [[nodiscard]] std::string close(char closer) {
    if (opener == '{') {
      std::erase_if(items, [](const std::string& item) {
        return item.starts_with('\'') && item.substr(quoted_size(item)) == ": NULL";
      });
      std::ranges::sort(items);
    }
    return opener + join(items, ", ") + closer;
  }
};

}  // namespace

std::string sorted_nested(std::string_view text) {
  std::vector<OpenBracket> open(1);
  for (std::string_view rest = text; !rest.empty();) {
    const char c = rest.front();
    const bool separates = open.size() > 1 && rest.starts_with(", ");
    const std::size_t size = c == '\'' ? quoted_size(rest) : separates ? 2 : 1;
    if (c == '{' || c == '[' || c == '(') {
      open.push_back({c});
    } else if (open.size() > 1 && (c == '}' || c == ']' || c == ')')) {
      const std::string closed = open.back().close(c);
      open.pop_back();
      open.back().items.back() += closed;
    } else if (separates) {
      open.back().items.emplace_back();
    } else {
      open.back().items.back() += rest.substr(0, size);
    }
    rest.remove_prefix(size);
  }
  // Versions before 1.3 quote nothing, so a text may leave a bracket open.
  return open.size() == 1 ? open.front().items.front() : std::string(text);
}

}  // namespace samesink
