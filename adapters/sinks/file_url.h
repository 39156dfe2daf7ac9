#pragma once

#include <string>
#include <string_view>

namespace samesink {

/// The path in a `file:` URL or a relative one, with its %XX escapes decoded. Other schemes are left in place.
[[nodiscard]] std::string path_of_url(std::string_view url);

}  // namespace samesink
