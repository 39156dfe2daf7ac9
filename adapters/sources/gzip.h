#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// Nothing if the stream is damaged or cut short. Throws UserError past kLargestSink.
[[nodiscard]] std::optional<std::string> gunzip(std::string_view compressed);

/// One gzip member for each of `parts`. Readers take the members of a file as one stream.
[[nodiscard]] std::string gzip_members(const std::vector<std::string>& parts);

}  // namespace samesink
