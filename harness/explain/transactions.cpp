#include "harness/explain/transactions.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "adapters/base/text.h"
#include "harness/explain/code_search.h"

namespace samesink {
namespace {

using Words = std::vector<std::string>;

struct Transaction {
  std::vector<Words> statements;  ///< Those that may change something.
  std::set<std::uint64_t> pages;  ///< By offset, but for the first, whose header every commit changes.
};

/// Words, commas and brackets. A string is none, and a quoted name has lost its quotes.
Words tokens_of(const std::string& sql) {
  Words tokens(1);
  bool in_string = false;
  for (const char letter : sql) {
    in_string = in_string != (letter == '\'');
    if (in_string || letter == '"' || letter == '`') {
      continue;
    }
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.') {
      tokens.back() += letter;
    } else {
      tokens.insert(tokens.end(), {letter == ',' || letter == '(' ? std::string(1, letter) : "", ""});
    }
  }
  std::erase(tokens, "");
  return tokens;
}

/// Only those that stand where a table does: a column or a value may be spelt like one.
Words tables_in_sql(const std::string& sql) {
  const std::set<std::string> leads = {"copy",  "from", "insert",   "into",   "join",  "replace",
                                       "table", "to",   "truncate", "update", "using", "view"};
  const std::set<std::string> fillers = {"concurrently", "exists", "if", "ignore", "not", "only"};
  Words tables;
  bool is_due = false;
  bool follows_table = false;
  for (const std::string& token : tokens_of(sql)) {
    const bool is_table = is_due && !leads.contains(token) && !fillers.contains(token);
    if (is_table) {
      tables.push_back(bare_name_of(token));
    }
    is_due = leads.contains(token) || (is_due && !is_table) || (follows_table && token == ",");
    follows_table = is_table;
  }
  return tables;
}

/// What may be the name of a table, or of a key.
Words names_in(const Effect& request, bool is_sql) {
  // A request's label is the sink's name and the statement.
  const std::string statement = lower_case(request.label.substr(std::min(request.sink.size(), request.label.size())));
  return is_sql ? tables_in_sql(statement) : words_of(statement);
}

std::vector<Transaction> transactions_in(const Clues& clues, const Attempt& attempt) {
  std::vector<Transaction> committed;
  Transaction open;
  for (const Event& event : attempt.events) {
    const Effect& effect = event.effect;
    if (event.fate != Event::Fate::kDone || effect.sink != clues.first.sink || !clues.in_database(effect)) {
      continue;
    }
    if (effect.op == Op::kRequest && !effect.reads_only) {
      open.statements.push_back(names_in(effect, clues.spec.sink(effect.sink).traits().sql));
    } else if (effect.op == Op::kWrite && effect.path == effect.database && effect.offset > 0) {
      open.pages.insert(effect.offset);
    }
    if (effect.commits) {
      committed.push_back(std::exchange(open, {}));
    }
  }
  return committed;
}

bool names_data(const Clues& clues, const Words& statement) {
  return std::ranges::count(statement, bare_name_of(clues.first.table)) > 0;
}

bool writes_data(const Clues& clues, const Transaction& transaction) {
  return std::ranges::any_of(transaction.statements, [&](const Words& words) { return names_data(clues, words); });
}

bool share_a_page(const Transaction& one, const Transaction& other) {
  return std::ranges::find_first_of(one.pages, other.pages) != one.pages.end();
}

bool last_rewrites_a_page(const std::vector<Transaction>& all) {
  return all.size() > 1 && std::any_of(all.begin(), all.end() - 1,
                                       [&](const Transaction& earlier) { return share_a_page(earlier, all.back()); });
}

/// The sink's tables that the clean run leaves empty.
std::vector<std::string> emptied_tables(const Clues& clues) {
  const std::string prefix = clues.first.sink + ".";
  std::vector<std::string> tables;
  for (const TableCount& table : clues.evidence.clean_tables) {
    if (table.rows == 0 && table.table.starts_with(prefix) && table.table != clues.table) {
      tables.push_back(table.table.substr(prefix.size()));
    }
  }
  return tables;
}

/// Globs for the tables that hold no output: those that the spec leaves out, and those that end up empty.
std::vector<std::string> side_tables(const Clues& clues) {
  std::vector<std::string> globs = emptied_tables(clues);
  std::ranges::copy(clues.spec.sink(clues.first.sink).spec().rules.exclude, std::back_inserter(globs));
  return globs;
}

/// A side table that is written with no data, and then named in a later transaction's statement about the data.
std::string staged_by_statements(const Clues& clues, const std::vector<Transaction>& all) {
  std::vector<std::string> globs = side_tables(clues);
  std::ranges::transform(globs, globs.begin(), bare_name_of);
  std::erase(globs, "*");
  std::set<std::string> filled;
  for (const Transaction& transaction : all) {
    for (const Words& statement : transaction.statements) {
      const auto source = std::ranges::find_first_of(statement, filled);
      if (source != statement.end() && names_data(clues, statement)) {
        return *source;
      }
      if (!writes_data(clues, transaction)) {
        std::ranges::copy_if(statement, std::inserter(filled, filled.end()),
                             [&](const std::string& word) { return any_glob_matches(globs, word); });
      }
    }
  }
  return {};
}

/// Pages are cleared and then filled before the data is written, or filled and then cleared with it.
bool is_staged_by_pages(const Clues& clues, const std::vector<Transaction>& all) {
  if (all.size() < 2) {
    return false;
  }
  const Transaction& fill = all[all.size() - 2];
  const bool cleared_first = all.size() > 2 && share_a_page(all[all.size() - 3], fill);
  // A status row is rewritten with the data too, but it is still there afterwards.
  const bool cleared_last = share_a_page(fill, all.back()) && !emptied_tables(clues).empty();
  return (cleared_first || cleared_last) && !std::ranges::includes(fill.pages, all.back().pages);
}

bool has_side_tables(const Clues& clues) {
  return clues.sink_is(clues.first.sink, &SinkType::Traits::sql) && !side_tables(clues).empty();
}

}  // namespace

std::string staging_table(const Clues& clues) {
  if (!has_side_tables(clues)) {
    return {};
  }
  for (const Attempt& attempt : clues.evidence.clean_attempts) {
    const std::vector<Transaction> all = transactions_in(clues, attempt);
    if (const std::string table = staged_by_statements(clues, all); !table.empty()) {
      return table_of({.sink = clues.first.sink, .table = table});
    }
    if (is_staged_by_pages(clues, all)) {
      const std::vector<std::string> tables = side_tables(clues);
      return tables.size() == 1 ? table_of({.sink = clues.first.sink, .table = tables.front()})
                                : "one table in " + clues.first.sink;
    }
  }
  return {};
}

bool may_stage(const Clues& clues) {
  return has_side_tables(clues) && std::ranges::any_of(clues.evidence.clean_attempts, [&](const Attempt& attempt) {
           return last_rewrites_a_page(transactions_in(clues, attempt));
         });
}

bool ends_apart_from_data(const Clues& clues, const Attempt& attempt) {
  const std::vector<Transaction> all = transactions_in(clues, attempt);
  if (all.size() < 2) {
    return false;
  }
  if (!all.back().statements.empty()) {
    return !writes_data(clues, all.back());
  }
  return !all.back().pages.empty() && !last_rewrites_a_page(all);
}

}  // namespace samesink
