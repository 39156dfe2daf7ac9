#include "adapters/relay/label.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::string_view kMask = "***";
constexpr std::size_t kLongest = 100;

void mask_settings(std::string& text) {
  constexpr std::string_view kKey = "password=";
  for (std::size_t at = 0; (at = lower_case(text).find(kKey, at)) != std::string::npos;) {
    at += kKey.size();
    const std::size_t start = std::min(text.find_first_not_of("'\"", at), text.size());
    text.replace(start, text.find_first_of(start == at ? " &'\"" : "'\"", start) - start, kMask);
  }
}

void mask_urls(std::string& text) {
  constexpr std::string_view kAfterScheme = "://";
  for (std::size_t at = 0; (at = text.find(kAfterScheme, at)) != std::string::npos;) {
    at += kAfterScheme.size();
    const std::string_view authority = std::string_view(text).substr(at, text.find_first_of("/ ", at) - at);
    const std::size_t colon = authority.find(':');
    if (const std::size_t host = authority.rfind('@'); host != std::string::npos && colon < host) {
      text.replace(at + colon + 1, host - colon - 1, kMask);
    }
  }
}

}  // namespace

std::string Labeller::operator()(std::string_view text) const {
  std::string line(text.substr(0, kLabelSourceSize));
  for (const std::string& secret : secrets) {
    boost::replace_all(line, secret, kMask);
  }
  mask_settings(line);
  mask_urls(line);
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' ' || byte == '\x7f'; }, ' ');
  return fmt::format("{}: {}{}", sink, boost::locale::conv::utf_to_utf<char>(line.substr(0, kLongest)),
                     line.size() > kLongest ? " ..." : "");
}

}  // namespace samesink
