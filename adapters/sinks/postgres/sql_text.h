#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace samesink::postgres {

/// What a statement does, as far as its words tell.
enum class Verb {
  kSession,  ///< SET, SHOW, SAVEPOINT: it neither notices another connection nor can be noticed by one.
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
  std::vector<std::string> files_read;  ///< By the server itself, as far as their paths are spelt out.
  std::string warning;                  ///< If it has an effect outside the database.
};

[[nodiscard]] SqlText read_sql(std::string_view sql);

}  // namespace samesink::postgres
