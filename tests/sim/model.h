#pragma once

#include <rapidcheck.h>

#include <ostream>
#include <string>
#include <vector>

namespace samesink::test {

/// One line of a model pipeline. A run holds some records, each a letter, and its statements move them about.
struct Statement {
  enum class Verb {
    kReadInput,
    kAdd,     ///< Those in `file` that it does not hold.
    kDrop,    ///< Those in `file`, as a ledger would have it.
    kCursor,  ///< As many as `file` holds, from the front.
    kAppend,
    kOverwrite,
    kPublish,  ///< Through a temporary file; synced, with `flag`.
    kRemove,
    kLink,
    kMove,
    kIfMissing,  ///< The `If`s skip the next statement unless they hold.
    kIfNewer,    ///< `file` than `other`.
    kIfFirstAttempt,
    kIfUnmarked,  ///< Tests and sets a mark that outlives the run, but that no state holds.
    kIfNoJournal,
    kStamp,  ///< Writes the time of day to `file`.
    kIfStampIsNewer,
    kExit,
    kFlock,
    kLockFile,  ///< Fails if `file` is there.
    kInsert,    ///< Into the database; with `flag`, only what it lacks.
    kDropStored,
    kDropUpToLastRow,  ///< A cursor on row ids.
    kCopyDatabase,     ///< Its bytes, with no lock.
    kSend,             ///< To the server; with `flag`, in a transaction and only what it lacks.
    kDropSent,
    kDropIfSkewed,  ///< All, if the server's clock is behind its own.
    kDropIfWarm,    ///< All, if it started warm: a library holds something stale.
  };
  Verb verb = Verb::kReadInput;
  std::string file;
  std::string other;
  bool flag = false;
  bool ignores_errors = false;
};

struct Model {
  std::vector<Statement> statements;
  bool is_log = false;  ///< Its source's mode; otherwise `batch`.

  [[nodiscard]] bool has_unmoved_clock() const { return statements.at(1).verb == Statement::Verb::kDropIfSkewed; }
  [[nodiscard]] bool has_stale_import() const { return statements.at(1).verb == Statement::Verb::kDropIfWarm; }
};

// The files that models know. `kAlias` is a symbolic link to `kState`.
inline constexpr const char* kInput = "in";
inline constexpr const char* kOutput = "out";
inline constexpr const char* kState = "dir/state";
inline constexpr const char* kAlias = "alias";
inline constexpr const char* kDatabase = "db";
inline constexpr const char* kJournal = "db-journal";

[[nodiscard]] rc::Gen<Model> any_model();

std::ostream& operator<<(std::ostream& out, const Model& model);

}  // namespace samesink::test
