#include "scenarios/labels.h"

#include <algorithm>
#include <cctype>
#include <functional>
#include <string_view>

#include "adapters/base/text.h"

namespace samesink {
namespace {

// Labels of long requests are cut short at a place that depends on their values.
constexpr std::size_t kLongestGlob = 64;

bool in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || static_cast<signed char>(letter) < 0;
}

/// Words, and each character between them on its own.
std::vector<std::string_view> pieces_of(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t size = std::max<std::size_t>(std::ranges::find_if_not(text, in_word) - text.begin(), 1);
    pieces.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return pieces;
}

std::set<std::string, std::less<>> plain_words_in(const std::vector<std::string>& labels) {
  std::set<std::string, std::less<>> words;
  for (const std::string& label : std::set(labels.begin(), labels.end())) {
    for (const std::string_view piece : pieces_of(label)) {
      if (!has_digit(piece)) {
        words.emplace(piece);
      }
    }
  }
  return words;
}

std::string generalise(std::string_view text, std::size_t longest,
                       const std::function<bool(std::string_view)>& varies) {
  std::string glob;
  for (const std::string_view piece : pieces_of(text)) {
    const bool too_long = static_cast<std::size_t>(piece.data() - text.data()) + piece.size() > longest;
    if (!too_long && !(in_word(piece[0]) && varies(piece))) {
      glob += glob_escape(piece);
      continue;
    }
    // The parts of a date or a UUID make one star.
    if (glob.size() > 1 && glob[glob.size() - 2] == '*' &&
        std::string_view("-.:").find(glob.back()) != std::string::npos) {
      glob.pop_back();
    } else {
      glob += '*';
    }
    if (too_long) {
      break;
    }
  }
  return glob;
}

}  // namespace

Vocabulary::Vocabulary(const std::vector<std::string>& first, const std::vector<std::string>& second) {
  std::ranges::set_intersection(plain_words_in(first), plain_words_in(second), std::inserter(words_, words_.end()));
  const std::set<std::string_view> in_first(first.begin(), first.end());
  for (const std::string& label : second) {
    if (in_first.contains(label)) {
      labels_.insert(digest_of(label));
    }
  }
  words_.insert({"create", "write", "truncate", "link", "rename", "remove", "sync", "touch", "chmod", "lock", "unlock",
                 "read", "stat", "list", "fstat", "fread"});
}

std::string Vocabulary::glob_for(const std::string& label) const {
  const bool is_request = label.find(": ") < label.find(' ');
  return generalise(label, is_request ? kLongestGlob : SIZE_MAX,
                    [&](std::string_view word) { return !words_.contains(word); });
}

std::string family_of(const std::string& name) { return generalise(name, SIZE_MAX, has_digit); }

}  // namespace samesink
