// A random name may spell a word by chance, and one name cannot show that. All the names of two runs can: a random
// word does not come twice, and its neighbours are gibberish. So among gibberish only the words of both runs count.

#include "adapters/compare/stems.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "adapters/base/text.h"

namespace samesink {
namespace {

using Tokens = std::vector<std::string_view>;
using WordSet = std::set<std::string_view>;

constexpr std::size_t kShortestGibberish = 4;

// clang-format off
const WordSet kFormatsAndDates = {
    "csv", "tsv", "json", "jsonl", "ndjson", "parquet", "gz", "gzip", "snappy", "zstd", "zst", "lz", "brotli",
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec", "january", "february",
    "march", "april", "june", "july", "august", "september", "october", "november", "december",
    "mon", "tue", "wed", "thu", "fri", "sat", "sun", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
    "sunday", "am", "pm"};
constexpr std::string_view kConsonantPairs =
    "bb bj bl bm br bs bt cc ch ck cl cr cs ct dd dg dj dl dm dr ds dv ff fl fr fs ft gg gh gl gm gn gr gs hl hm hn hr "
    "hs ht kf kl kn kp ks lc ld lf lk ll lm lp ls lt lv mb mm mn mp ms nb nc nd nf ng nk nl nm nn np nr ns nt nv pd ph "
    "pl pp pr ps pt rb rc rd rf rg rk rl rm rn rp rr rs rt rv sc sf sh sk sl sm sn sp ss st sw tb tc tf th tl tm tp tr "
    "ts tt tw wh wl wn wr ws xc xp xt";
// clang-format on

/// Those of other alphabets count as lower-case vowels.
bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c > '\x7f'; }
bool is_capital(unsigned char c) { return std::isupper(c) != 0; }
bool is_consonant(char c) {
  return c >= 'b' && c <= 'z' && std::string_view("eiouy").find(c) == std::string_view::npos;
}

bool is_hexadecimal(std::string_view token) {
  return std::ranges::all_of(token, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

/// The runs of letters and digits.
Tokens tokens_of(std::string_view name) {
  const auto belongs = [](unsigned char c) { return is_letter(c) || std::isdigit(c) != 0; };
  Tokens tokens;
  for (auto at = name.begin(); (at = std::find_if(at, name.end(), belongs)) != name.end();) {
    const auto end = std::find_if_not(at, name.end(), belongs);
    tokens.emplace_back(at, end);
    at = end;
  }
  return tokens;
}

/// As people write: "orders", "EU", "lateOrders", "OrdersEU".
bool has_plain_case(std::string_view letters) {
  for (auto at = letters.begin(); (at = std::find_if_not(at, letters.end(), is_capital)) != letters.end();) {
    const auto end = std::find_if(at, letters.end(), is_capital);
    if (end - at < 2 || (end - at < 3 && at != letters.begin() && letters.size() > 3)) {
      return false;
    }
    at = end;
  }
  return true;
}

bool is_pronounceable(std::string_view word) {
  for (std::size_t i = 1; i < word.size(); ++i) {
    const std::string pair = lower_case(word.substr(i - 1, 2));
    const bool starts_word = is_capital(word[i]) && !is_capital(word[i - 1]);
    if (is_consonant(pair[0]) && is_consonant(pair[1]) && !starts_word &&
        kConsonantPairs.find(pair) == std::string_view::npos) {
      return false;
    }
  }
  return true;
}

/// The token without a number or a time at either end, if the rest could be a word. Otherwise empty.
std::string_view letters_of(std::string_view token) {
  constexpr std::string_view kDigits = "0123456789";
  const auto is_stamp = [](std::string_view text) { return text.find_first_not_of("0123456789TZ") == text.npos; };
  const std::size_t first = token.find_first_of(kDigits);
  const std::size_t after = token.find_last_of(kDigits) + 1;
  const std::string_view letters = first == token.npos                ? token
                                   : is_stamp(token.substr(first))    ? token.substr(0, first)
                                   : is_stamp(token.substr(0, after)) ? token.substr(after)
                                                                      : "";
  return has_plain_case(letters) ? letters : "";
}

/// Empty if the token names nothing.
std::string_view word_in(std::string_view token) {
  const std::string_view word = letters_of(token);
  // split(1) counts aa, ab, ac.
  const bool counts =
      word.size() < 2 || (word.size() == 2 && word[0] == 'a') || (word.size() == 3 && word.starts_with("xa"));
  return counts || is_hexadecimal(token) || kFormatsAndDates.contains(lower_case(word)) ? "" : word;
}

struct Vocabulary {
  explicit Vocabulary(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      for (const std::string_view token : tokens_of(name)) {
        words.insert(word_in(token));
        const auto letters = static_cast<std::size_t>(std::ranges::count_if(token, is_letter));
        has_gibberish =
            has_gibberish || (letters >= kShortestGibberish && !is_hexadecimal(token) && letters_of(token).empty());
      }
    }
  }

  [[nodiscard]] bool has_gibberish_unlike(const Vocabulary& other) const {
    return has_gibberish || std::ranges::any_of(words, [&](std::string_view word) {
             return word.size() >= kShortestGibberish && !other.words.contains(word) && !is_pronounceable(word);
           });
  }

  WordSet words;
  bool has_gibberish = false;
};

}  // namespace

bool is_part_name(std::string_view name) {
  constexpr std::size_t kShortestRandom = 6;  // As from mktemp.
  const auto is_random = [](std::string_view token) {
    return token.size() >= kShortestRandom &&
           (!has_plain_case(token) || (is_hexadecimal(token) && token.size() > kShortestRandom));
  };
  const bool is_pythons = glob_matches("tmp????????.*", std::string(name)) && !is_pronounceable(name.substr(3, 8));
  return has_digit(name) || is_pythons || std::ranges::any_of(tokens_of(name), is_random);
}

std::map<std::string, std::string> stems_of(const std::vector<std::string>& clean,
                                            const std::vector<std::string>& now) {
  const Vocabulary before(clean);
  const Vocabulary after(now);
  const bool is_random = before.has_gibberish_unlike(after) || after.has_gibberish_unlike(before);
  WordSet lasting;
  for (const std::string_view word : before.words) {
    // "tmp" stands alone in a few of the names that begin with it, by chance.
    const auto has_it = [&](const std::string& name) { return name.find(word) != std::string::npos; };
    const bool is_everywhere = std::ranges::all_of(clean, has_it) && std::ranges::all_of(now, has_it);
    if (after.words.contains(word) && is_pronounceable(word) && !is_everywhere) {
      lasting.insert(word);
    }
  }
  const auto counts = [&](std::string_view word) { return !is_random || lasting.contains(word); };
  std::map<std::string, std::string> stems;
  for (const auto* names : {&clean, &now}) {
    for (const std::string& name : *names) {
      std::string stem;
      for (const std::string_view token : tokens_of(name)) {
        if (const std::string_view word = word_in(token); !word.empty() && counts(word)) {
          stem += (stem.empty() && word.data() == name.data() ? "" : "*") + std::string(word);
        }
      }
      stems[name] = stem + "*";
    }
  }
  return stems;
}

}  // namespace samesink
