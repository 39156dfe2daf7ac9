#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace samesink::test {

/// One input as several files, with a line `====` between each and the next. There is always at least one.
inline std::vector<std::string_view> parts_of(const std::uint8_t* data, std::size_t size) {
  constexpr std::string_view kBetween = "\n====\n";
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  std::vector<std::string_view> parts;
  for (std::size_t end = rest.find(kBetween); end != std::string_view::npos; end = rest.find(kBetween)) {
    parts.push_back(rest.substr(0, end));
    rest.remove_prefix(end + kBetween.size());
  }
  parts.push_back(rest);
  return parts;
}

}  // namespace samesink::test
