#include "harness/explain/code_search.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <functional>
#include <set>
#include <sstream>
#include <vector>

#include "adapters/base/text.h"

namespace samesink {
namespace {

/// As many words of a statement tell it from others: "insert into orders".
constexpr std::size_t kFewestWords = 3;

struct CodeWord {
  std::string text;
  std::size_t line = 0;
};
using CodeWords = std::vector<CodeWord>;

/// In lower case. `inner` are the other characters that a word may hold, and a `>` is one by itself.
CodeWords words_of_code(const std::string& text, std::string_view inner) {
  CodeWords words;
  std::istringstream lines(lower_case(text));
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    bool is_in_word = false;
    for (const char letter : any_glob_matches({"#*", "-- *", "//*"}, std::string(trim(line))) ? "" : line) {
      const bool belongs = std::isalnum(static_cast<unsigned char>(letter)) != 0 || inner.find(letter) != inner.npos;
      if (belongs && is_in_word) {
        words.back().text += letter;
      } else if (belongs || letter == '>') {
        words.push_back({std::string(1, letter), number});
      }
      is_in_word = belongs;
    }
  }
  return words;
}

/// The one line whose word scores best, if that is above zero.
std::optional<CodePlace> best_place(
    const CodeFiles& files, std::string_view inner,
    const std::function<std::size_t(const std::string&, const CodeWords&, std::size_t)>& score) {
  std::size_t best = 1;
  std::set<CodePlace> places;
  for (const auto& [file, text] : files) {
    const CodeWords words = words_of_code(text, inner);
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::size_t own = score(file, words, at);
      if (own > best) {
        places.clear();
        best = own;
      }
      if (own == best) {
        places.insert({file, words[at].line});
      }
    }
  }
  return places.size() == 1 ? std::optional(*places.begin()) : std::nullopt;
}

bool is_shell_or_sql(const std::string& file) {
  return any_glob_matches({"*.sh", "*.bash", "*.sql", "*.toml", "*makefile"}, lower_case(file));
}

std::optional<CodePlace> find_statement(const CodeFiles& files, const std::string& statement) {
  const CodeWords wanted = words_of_code(statement, "_");
  return best_place(files, "_", [&](const std::string& file, const CodeWords& words, std::size_t at) {
    const auto here = words.begin() + static_cast<std::ptrdiff_t>(at);
    const std::size_t same =
        std::ranges::mismatch(wanted.begin(), wanted.end(), here, words.end(), {}, &CodeWord::text, &CodeWord::text)
            .in1 -
        wanted.begin();
    // In other languages a word as short as "commit" may be anything.
    return same >= kFewestWords || (same == wanted.size() && is_shell_or_sql(file)) ? same : 0;
  });
}

std::optional<CodePlace> find_command(const CodeFiles& files, const Effect& effect) {
  const std::map<Op, std::vector<std::string>> commands = {{Op::kCreate, {">", "tee", "touch", "mkdir"}},
                                                           {Op::kWrite, {">", "tee"}},
                                                           {Op::kTruncate, {">", "tee", "truncate"}},
                                                           {Op::kRename, {"mv"}},
                                                           {Op::kLink, {"ln"}},
                                                           {Op::kRemove, {"rm", "rmdir"}}};
  const std::string path = lower_case(effect.resulting_path());
  return best_place(files, "_./-", [&](const std::string& file, const CodeWords& words, std::size_t at) -> std::size_t {
    const bool is_spelt_out = words[at].text == path || words[at].text == "./" + path;
    // As in `mv "$file" "work/$name"`.
    const bool ends_in_variable = words[at].text == folder_of(path) + "/" && at + 1 < words.size() &&
                                  words[at + 1].line == words[at].line &&
                                  (at + 2 == words.size() || words[at + 2].line != words[at].line);
    if (!is_shell_or_sql(file) || !commands.contains(effect.op) || !(is_spelt_out || ends_in_variable)) {
      return 0;
    }
    // A redirection stands just before its file, and a command anywhere earlier in the line.
    for (std::size_t back = 1; back <= at && words[at - back].line == words[at].line; ++back) {
      const std::string& word = words[at - back].text;
      if (std::ranges::count(commands.at(effect.op), word) > 0 && (word != ">" || back == 1)) {
        return is_spelt_out ? 2 : 1;
      }
    }
    return 0;
  });
}

}  // namespace

std::string bare_name_of(const std::string& table) { return lower_case(table.substr(table.rfind('.') + 1)); }

bool is_named_like_code(const std::string& file) {
  return is_shell_or_sql(file) || any_glob_matches({"*.py", "*.js", "*.mjs", "*.ts", "*.rb", "*.pl", "*.r", "*.awk",
                                                    "*.jq", "*.go", "*.java", "*.scala", "*.yml", "*.yaml"},
                                                   lower_case(file));
}

std::optional<CodePlace> find_effect(const CodeFiles& files, const Effect& effect) {
  const std::string lead = effect.sink + ": ";
  return effect.label.starts_with(lead) ? find_statement(files, effect.label.substr(lead.size()))
                                        : find_command(files, effect);
}

std::optional<CodePlace> find_writer(const CodeFiles& files, const std::string& table) {
  const std::string name = bare_name_of(table);
  for (const auto& [file, text] : files) {
    const bool is_model = any_glob_matches({"models/*.sql", "snapshots/*.sql"}, file) &&
                          lower_case(std::filesystem::path(file).stem().string()) == name;
    if (is_model && files.contains("dbt_project.yml")) {
      return CodePlace{file, 1};
    }
  }
  return best_place(
      files, "_.", [&](const std::string& /*file*/, const CodeWords& words, std::size_t at) -> std::size_t {
        if (at + 1 == words.size() || bare_name_of(words[at + 1].text) != name) {
          return 0;
        }
        const auto is_at = [&](std::size_t place, const std::vector<std::string>& any) {
          return place < words.size() && any_glob_matches(any, words[place].text);
        };
        // Prose says "into" and "update" too.
        const bool is_statement =
            (is_at(at, {"into"}) && is_at(at - 1, {"insert", "merge", "replace", "ignore", "copy"})) ||
            (is_at(at, {"update"}) && (is_at(at + 2, {"set", "as"}) || is_at(at + 3, {"set"}))) || is_at(at, {"copy"});
        return is_statement ? 1 : 0;
      });
}

std::optional<CodePlace> find_deleter(const CodeFiles& files, const std::string& table) {
  return best_place(files, "_.",
                    [&](const std::string& /*file*/, const CodeWords& words, std::size_t at) -> std::size_t {
                      return at + 2 < words.size() && words[at].text == "delete" && words[at + 1].text == "from" &&
                                     bare_name_of(words[at + 2].text) == bare_name_of(table)
                                 ? 1
                                 : 0;
                    });
}

}  // namespace samesink
