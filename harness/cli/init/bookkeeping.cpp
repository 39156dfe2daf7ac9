#include "harness/cli/init/bookkeeping.h"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>

#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::size_t kRowsSampled = 1000;

/// A time or a path stays one word, so that its parts are not taken for ids.
std::vector<std::string> words_in(const std::string& text) {
  std::vector<std::string> words;
  boost::split(words, lower_case(text),
               [](char letter) { return std::string_view(" \t\r\n,;|=\"'[]{}()").find(letter) != std::string::npos; });
  return words;
}

}  // namespace

bool sounds_like_bookkeeping(const std::string& name) {
  return any_glob_matches({"*checkpoint*", "*offset*",    "*watermark*",
                           "*cursor*",     "*bookmark*",  "state",
                           "state[./]*",   "*[/_.]state", "*[/_.]state[./]*",
                           "*.lock",       "*.pid",       "*.log",
                           "*_log",        "logs/*",      "runs",
                           "*_runs",       "*progress*",  "seen*",
                           "processed_*",  "*.done",      "*.tmp",
                           "*cache*",      ".*",          "*.pos",
                           "last_*"},
                          lower_case(name));
}

bool sounds_like_a_copy(const std::string& name) {
  return any_glob_matches({"*.bak", "*.bak.*", "*.old", "*backup*", "*.tar", "*.tar.*", "*.tgz"}, lower_case(name));
}

SourceValues::SourceValues(const Table* records) : records_(records == nullptr ? 0 : records->size()) {
  for (std::size_t index = 0; index < records_; ++index) {
    const Row row = records->row(index);
    columns_.resize(row.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      columns_[column].insert(words_in(row[column].text).front());
    }
  }
}

SourceValues::Held SourceValues::held_by(const std::string& text) const {
  const std::vector<std::string> all = words_in(text);
  const std::set<std::string> words(all.begin(), all.end());
  std::size_t weight = 0;
  for (const std::set<std::string>& values : columns_) {
    const std::size_t found = std::ranges::count_if(
        values, [&](const std::string& value) { return !value.empty() && words.contains(value); });
    if (found > 1 && 2 * found >= values.size()) {
      weight += values.size() < records_ || columns_.size() == 1 ? 2 : 1;
    }
  }
  return weight > 1 ? Held::kRecords : weight == 1 ? Held::kKeys : Held::kNothing;
}

SourceValues::Held SourceValues::held_by(const Table& table) const {
  std::string text;
  for (std::size_t index = 0; index < std::min(table.size(), kRowsSampled); ++index) {
    std::ranges::for_each(table.row(index), [&](const Value& cell) { text += cell.text + "\n"; });
  }
  return held_by(text);
}

}  // namespace samesink
