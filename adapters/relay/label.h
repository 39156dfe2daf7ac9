#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// A label never shows more of a request than its first so many bytes.
inline constexpr std::size_t kLabelSourceSize = 1024;

/// Writes the labels of one sink's requests.
struct Labeller {
  std::string sink;
  std::vector<std::string> secrets;

  /// "SINK: TEXT" as one line of valid UTF-8, cut at about 100 characters. The secrets are masked, and
  /// so is a password in a URL or after `password=`.
  [[nodiscard]] std::string operator()(std::string_view text) const;
};

}  // namespace samesink
