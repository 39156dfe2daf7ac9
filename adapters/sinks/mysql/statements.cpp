#include "adapters/sinks/mysql/statements.h"

#include <algorithm>
#include <cctype>

#include "adapters/base/text.h"

namespace samesink::mysql {
namespace {

using Words = std::vector<std::string>;

bool is_in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80; }

/// Where the comment or the quoted text that begins `sql` ends; 0 if it is neither.
std::size_t skipped_in(std::string_view sql) {
  if (sql.starts_with('#') || sql.starts_with("-- ")) {
    return sql.find('\n');
  }
  if (sql.starts_with("/*")) {
    // The server runs what stands in "/*!40101 ... */".
    return sql.starts_with("/*!") ? sql.find_first_not_of("0123456789", 3)
                                  : std::min(sql.find("*/", 2), sql.size()) + 2;
  }
  if (sql[0] != '\'' && sql[0] != '"' && sql[0] != '`') {
    return 0;
  }
  std::size_t end = 1;
  while (end < sql.size() && sql[end] != sql[0]) {
    end += sql[end] == '\\' && sql[0] != '`' ? 2 : 1;
  }
  return end + 1;
}

/// Each statement's words, in lower case. One that is called keeps its bracket.
std::vector<Words> split_statements(std::string_view sql) {
  std::vector<Words> statements(1);
  while (!sql.empty()) {
    std::size_t size = skipped_in(sql);
    if (size == 0 && is_in_word(sql[0])) {
      size = std::ranges::find_if_not(sql, is_in_word) - sql.begin();
      const bool is_called = !statements.back().empty() && sql.substr(size).starts_with('(');
      statements.back().push_back(lower_case(sql.substr(0, size + (is_called ? 1 : 0))));
    } else if (sql[0] == ';') {
      statements.emplace_back();
    }
    sql.remove_prefix(std::clamp<std::size_t>(size, 1, sql.size()));
  }
  std::erase(statements, Words{});
  return statements;
}

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool only_reads(const Words& words) {
  const auto may_change = [](const std::string& word) {
    return word.ends_with('(') ? !is_among(word, {"count(", "sum(", "min(", "max(", "avg(", "coalesce(", "ifnull(",
                                                  "in(", "exists(", "now(", "version(", "database("})
                               : is_among(word, {"for", "lock", "into", "nextval"});
  };
  return is_among(words[0], {"show", "describe", "desc"}) ||
         (is_among(words[0], {"select", "with"}) && std::ranges::none_of(words, may_change));
}

/// Also moves `state` on, for the next statement of the same request.
Effect nature_of_one(const Words& words, SessionState& state) {
  const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
  const std::string& verb = words[0];
  const bool is_temporary =
      is_among(verb, {"create", "drop"}) &&
      std::ranges::count(words.begin(), words.begin() + std::min<std::ptrdiff_t>(std::ssize(words), 4), "temporary") >
          0;
  // A block of statements, which like a procedure may commit anywhere.
  if (verb == "begin" && has("atomic")) {
    return {.commits = true};
  }
  if (verb == "begin" || verb == "start") {
    const bool was_open = std::exchange(state.in_transaction, true);
    return {.commits = was_open, .session_only = !was_open && words.size() <= 2};
  }
  if (verb == "xa") {
    return {.commits = has("commit")};
  }
  if (verb == "commit") {
    state.in_transaction = has("chain") && !has("no");
    return {.commits = true};
  }
  if (verb == "use" || (verb == "set" && !has("select") && !has("statement"))) {
    const bool commits = has("autocommit") && !state.autocommit && state.in_transaction && !has("0") && !has("off");
    return {.commits = commits, .session_only = !commits};
  }
  if (is_among(verb, {"rollback", "savepoint", "release"}) || is_temporary) {
    return {};
  }
  // These commit what came before them, even if they fail.
  if (is_among(verb, {"alter", "analyze", "create", "drop", "flush", "grant", "lock", "optimize", "rename", "repair",
                      "revoke", "truncate", "unlock"})) {
    state.in_transaction = false;
    return {.commits = true};
  }
  const bool reads = only_reads(words);
  const bool stands_alone = state.autocommit && !state.in_transaction;
  return {.commits = (stands_alone && !reads) || is_among(verb, {"call", "execute"}), .reads_only = reads};
}

}  // namespace

Effect nature_of(std::string_view sql, SessionState state) {
  Effect whole{.reads_only = true, .session_only = true};
  for (const Words& words : split_statements(sql)) {
    const Effect one = nature_of_one(words, state);
    whole.commits = whole.commits || one.commits;
    whole.reads_only = whole.reads_only && (one.reads_only || one.session_only);
    whole.session_only = whole.session_only && one.session_only;
  }
  return whole;
}

}  // namespace samesink::mysql
