#include "adapters/sinks/file_url.h"

#include <charconv>

namespace samesink {

std::string path_of_url(std::string_view url) {
  url.remove_prefix(url.starts_with("file://") ? 7 : url.starts_with("file:") ? 5 : 0);
  std::string path;
  for (std::size_t at = 0; at < url.size(); ++at) {
    auto byte = static_cast<unsigned char>(url[at]);
    unsigned char decoded = 0;
    if (byte == '%' && at + 2 < url.size() &&
        std::from_chars(&url[at + 1], url.data() + at + 3, decoded, 16).ptr == url.data() + at + 3) {
      byte = decoded;
      at += 2;
    }
    path += static_cast<char>(byte);
  }
  return path;
}

}  // namespace samesink
