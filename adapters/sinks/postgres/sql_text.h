#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace samesink::postgres {

/// What a statement does, as far as its words tell.
enum class Verb {
  kSession,  ///< SET, SHOW, SAVEPOINT: nothing that another connection could notice.
  kBegin,
  kCommit,
  kCommitAndChain,
  kRollback,
  kRead,    ///< Certainly changes and locks nothing.
  kCopyIn,  ///< COPY FROM STDIN, whose rows come in a request of their own.
  kWrite,   ///< Anything else.
};

struct SqlText {
  std::vector<Verb> verbs;  ///< One for each statement.
  /// The text's beginning, without comments, runs of space, a last semicolon or what follows PASSWORD.
  /// Any spelling of a lone commit is "COMMIT".
  std::string shown;
};

[[nodiscard]] SqlText read_sql(std::string_view sql);

}  // namespace samesink::postgres
