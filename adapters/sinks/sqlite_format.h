#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "scenarios/effect.h"

namespace samesink {

inline constexpr const char* kJournalSuffix = "-journal";
inline constexpr const char* kWalSuffix = "-wal";
inline constexpr const char* kShmSuffix = "-shm";

/// Reads a live database's journal and WAL, as https://www.sqlite.org/fileformat.html lays them out, to tell what an
/// effect on them means. It keeps no state, so it holds after any restore and for any number of runs.
class SqliteFiles {
 public:
  /// `path` is the main file, relative to `workspace`.
  SqliteFiles(std::filesystem::path workspace, const std::string& path);

  const std::string main;
  const std::string journal;
  const std::string wal;
  const std::string shm;

  /// Asked just before the effect: whether it is the one call that makes a transaction durable.
  [[nodiscard]] bool commits(const Effect& effect) const;

  /// As `Recovery::may_change`.
  [[nodiscard]] bool may_change(const Effect& done) const;

  /// As the members of `Effect` with these names.
  [[nodiscard]] bool is_internal(const Effect& effect) const;
  [[nodiscard]] bool begins_statement(const Effect& effect) const;

 private:
  std::filesystem::path workspace_;
};

/// Whether the main file's first page has been written, committed or not.
[[nodiscard]] bool has_first_page(const std::filesystem::path& database);

/// Whether a rollback journal belongs to a transaction over several databases, whose fate another file decides.
[[nodiscard]] bool names_super_journal(const std::filesystem::path& journal);

}  // namespace samesink
