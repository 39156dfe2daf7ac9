#pragma once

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
  /// `path` is the main file as effects name it, and `real` is our own way to it.
  SqliteFiles(std::string real, const std::string& path);

  /// Whether it is the lock with which SQLite begins to use the file as a database.
  [[nodiscard]] static bool is_first_lock(const Effect& effect);

  const std::string main;
  const std::string journal;
  const std::string wal;
  const std::string shm;

  [[nodiscard]] bool owns(const std::string& file) const {
    return file == main || file == journal || file == wal || file == shm;
  }

  /// Just before an effect on one of them, says what it is to the database. Its label stays.
  void describe(Effect& effect) const;

  /// As `Recovery::may_change`.
  [[nodiscard]] bool may_change(const Effect& done) const;

 private:
  /// Whether it is the one call that makes a transaction durable.
  [[nodiscard]] bool commits(const Effect& effect) const;
  [[nodiscard]] bool is_internal(const Effect& effect) const;

  std::string real_;
};

/// Whether the main file's first page has been written, committed or not.
[[nodiscard]] bool has_first_page(const std::filesystem::path& database);

/// Whether a rollback journal belongs to a transaction over several databases, whose fate another file decides.
[[nodiscard]] bool names_super_journal(const std::filesystem::path& journal);

}  // namespace samesink
