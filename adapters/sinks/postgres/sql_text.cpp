#include "adapters/sinks/postgres/sql_text.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <set>

#include "adapters/base/text.h"
#include "adapters/relay/label.h"

namespace samesink::postgres {
namespace {

using Words = std::set<std::string_view>;

// Any other word before a parenthesis may be a function that writes or locks.
// clang-format off
const Words kHarmlessBeforeParenthesis = {
    "all", "and", "any", "array", "as", "between", "by", "case", "cast", "distinct", "else", "except", "exists",
    "filter", "from", "group", "having", "in", "intersect", "join", "lateral", "not", "on", "or", "over", "row",
    "select", "then", "union", "using", "values", "when", "where",
    "abs", "array_agg", "avg", "coalesce", "count", "current_database", "current_schema", "current_setting",
    "date_trunc", "extract", "format_type", "greatest", "least", "length", "lower", "max", "md5", "min", "now",
    "nullif", "numeric", "pg_table_is_visible", "rank", "round", "row_number", "string_agg", "sum", "to_char",
    "to_regclass", "unnest", "upper", "varchar", "version"};
// clang-format on
const Words kWritingWords = {"insert", "update", "delete", "merge", "into", "share"};
const Words kReadingVerbs = {"select", "values", "table", "with"};
const Words kSessionVerbs = {"set", "reset", "show", "savepoint", "release", "deallocate"};

bool in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > '\x7f'; }

struct Token {
  enum class Kind { kSpace, kWord, kString, kQuotedName, kSign };
  Kind kind;
  std::size_t size;  ///< May reach past the end of a text that is cut short.
};

std::size_t size_through(std::string_view text, std::string_view closer, std::size_t from) {
  return std::min(text.find(closer, from), text.size()) + closer.size();
}

std::size_t size_of_comment(std::string_view text) {
  std::size_t at = 2;
  for (int depth = 1; depth > 0 && at < text.size();) {
    const int step = text.substr(at, 2) == "/*" ? 1 : text.substr(at, 2) == "*/" ? -1 : 0;
    depth += step;
    at += step == 0 ? 1 : 2;
  }
  return at;
}

std::size_t size_of_string(std::string_view text, bool backslash_escapes) {
  for (std::size_t at = text.find('\'') + 1; at < text.size(); ++at) {
    if (text.substr(at, 2) == "''" || (backslash_escapes && text[at] == '\\')) {
      ++at;
    } else if (text[at] == '\'') {
      return at + 1;
    }
  }
  return text.size();
}

Token first_token(std::string_view text) {
  using Kind = Token::Kind;
  const auto size_while = [&](auto belongs) {
    return static_cast<std::size_t>(std::find_if_not(text.begin() + 1, text.end(), belongs) - text.begin());
  };
  if (std::isspace(static_cast<unsigned char>(text[0])) != 0) {
    return {Kind::kSpace, 1};
  }
  if (text.starts_with("--")) {
    return {Kind::kSpace, std::min(text.find_first_of("\r\n"), text.size())};
  }
  if (text.starts_with("/*")) {
    return {Kind::kSpace, size_of_comment(text)};
  }
  if (text[0] == '\'' || text.starts_with("E'") || text.starts_with("e'")) {
    return {Kind::kString, size_of_string(text, text[0] != '\'')};
  }
  if (text[0] == '"') {
    return {Kind::kQuotedName, size_through(text, "\"", 1)};
  }
  if (text[0] == '$') {
    if (const std::size_t tag = size_while(in_word); text.substr(tag).starts_with('$')) {
      return {Kind::kString, size_through(text, text.substr(0, tag + 1), tag + 1)};
    }
  }
  if (in_word(text[0])) {
    return {Kind::kWord, size_while([](unsigned char c) { return in_word(c) || c == '$'; })};
  }
  return {Kind::kSign, 1};
}

/// What has been seen of one statement.
class Statement {
 public:
  void add_word(const std::string& word) {
    if (opening_.size() < kLongestOpening) {
      opening_.push_back(word);
    }
    may_write_ = may_write_ || kWritingWords.contains(word);
    from_stdin_ = from_stdin_ || word == "stdin";
  }
  void add_call() { may_write_ = true; }

  [[nodiscard]] bool is(std::string_view verb) const { return !empty() && opening_.front() == verb; }
  [[nodiscard]] bool empty() const { return opening_.empty(); }

  [[nodiscard]] Verb verb() const {
    const std::string& first = opening_.front();
    if (first == "begin" || first == "start") {
      return Verb::kBegin;
    }
    if ((first == "commit" || first == "end") && !opens_with("prepared")) {
      return opens_with("chain") && !opens_with("no") ? Verb::kCommitAndChain : Verb::kCommit;
    }
    if ((first == "rollback" || first == "abort") && !opens_with("to") && !opens_with("chain")) {
      return Verb::kRollback;
    }
    if (kSessionVerbs.contains(first) && !opens_with("constraints")) {
      // These look at what another connection may have made.
      return opens_with("role") || opens_with("authorization") || opens_with("snapshot") ? Verb::kRead : Verb::kSession;
    }
    if (first == "copy" && from_stdin_) {
      return Verb::kCopyIn;
    }
    return kReadingVerbs.contains(first) && !may_write_ ? Verb::kRead : Verb::kWrite;
  }

 private:
  static constexpr std::size_t kLongestOpening = 5;  // COMMIT WORK AND NO CHAIN

  [[nodiscard]] bool opens_with(std::string_view word) const {
    return std::ranges::find(opening_, word) != opening_.end();
  }

  std::vector<std::string> opening_;
  bool may_write_ = false;
  bool from_stdin_ = false;
};

/// Notes what reaches past the database. `before` is the last word before `piece`.
void note_outside(const Statement& statement, std::string_view before, Token::Kind kind, std::string_view piece,
                  SqlText& text) {
  const bool is_string = kind == Token::Kind::kString;
  const bool copies = statement.is("copy") || statement.is("do");
  const bool reads = (copies && before == "from") || before.starts_with("pg_read_") || before == "lo_import";
  if (is_string && reads && piece.starts_with("'/") && piece.ends_with('\'')) {
    text.files_read.push_back(boost::replace_all_copy(std::string(piece.substr(1, piece.size() - 2)), "''", "'"));
  } else if ((is_string && statement.is("copy") && (before == "to" || before == "program")) ||
             (piece == "(" && before == "lo_export")) {
    text.warning =
        "the PostgreSQL server itself writes a file or runs a program (COPY, lo_export), where no fault can strike and "
        "nothing is undone between trials; psql's \\copy does the same in the pipeline";
  } else if (statement.is("notify") || (piece == "(" && before == "pg_notify")) {
    text.warning = "the pipeline sends notifications (NOTIFY), which are not compared";
  } else if (statement.is("create") && before == "location" && is_string) {
    text.warning = "the pipeline makes a tablespace, which is not removed between trials";
  }
}

/// The body of a DO block is one string to `read_sql`.
void note_outside_in_block(const Statement& block, std::string_view body, SqlText& text) {
  for (std::string before; !body.empty();) {
    const Token token = first_token(body);
    const std::string_view piece = body.substr(0, token.size);
    body.remove_prefix(piece.size());
    note_outside(block, before, token.kind, piece, text);
    before = token.kind == Token::Kind::kWord ? lower_case(piece) : before;
  }
}

void show(std::string& shown, std::string_view piece) {
  for (const char c : piece.substr(0, kLabelSourceSize - shown.size())) {
    if (std::isspace(static_cast<unsigned char>(c)) == 0) {
      shown += c;
    } else if (!shown.empty() && shown.back() != ' ') {
      shown += ' ';
    }
  }
}

/// The body of a DO block is one string, so this looks at the text and not at its tokens.
void mask_passwords(std::string& shown) {
  constexpr std::string_view kKeyword = "password";
  for (std::size_t at = 0; (at = lower_case(shown).find(kKeyword, at)) != std::string::npos;) {
    at += kKeyword.size();
    const std::size_t value = shown.find_first_not_of(" =", at);
    if (value == at || value == std::string::npos) {
      continue;
    }
    if (const Token token = first_token(std::string_view(shown).substr(value)); token.kind == Token::Kind::kString) {
      // Inside another string the quotes are doubled, and the secret follows what looks like an empty string.
      const std::size_t end = token.size == 2 ? size_through(shown, "''", value + 2) : value + token.size;
      shown.replace(value, end - value, "'***'");
    }
  }
}

}  // namespace

SqlText read_sql(std::string_view sql) {
  using Kind = Token::Kind;
  SqlText text;
  Statement statement;
  const auto end_statement = [&] {
    if (!statement.empty()) {
      text.verbs.push_back(statement.verb());
    }
    statement = {};
  };
  std::string name;    // The token before, if it could name a function.
  std::string schema;  // What stood before the dot before it. In a schema, a function may have any name.
  std::string last_word;
  while (!sql.empty()) {
    const Token token = first_token(sql);
    const std::string_view piece = sql.substr(0, token.size);
    sql.remove_prefix(piece.size());
    show(text.shown, token.kind == Kind::kSpace ? " " : piece);
    if (statement.is("do") && token.kind == Kind::kString && piece.starts_with('$')) {
      note_outside_in_block(statement, piece.substr(piece.find('$', 1) + 1), text);
    }
    note_outside(statement, last_word, token.kind, piece, text);
    if (token.kind == Kind::kWord || token.kind == Kind::kQuotedName) {
      schema = name.empty() ? schema : "";
      name = lower_case(piece);
      last_word = name;
      statement.add_word(name);
    } else if (token.kind != Kind::kSpace) {
      if (piece == ";") {
        end_statement();
      } else if (piece == "(" && !name.empty() &&
                 (!kHarmlessBeforeParenthesis.contains(name) || (!schema.empty() && schema != "pg_catalog"))) {
        statement.add_call();
      }
      schema = piece == "." ? name : "";
      name.clear();
    }
  }
  end_statement();
  text.shown.erase(text.shown.find_last_not_of("; ") + 1);
  mask_passwords(text.shown);
  if (text.verbs.size() == 1 && (text.verbs[0] == Verb::kCommit || text.verbs[0] == Verb::kCommitAndChain)) {
    text.shown = "COMMIT";
  }
  return text;
}

}  // namespace samesink::postgres
