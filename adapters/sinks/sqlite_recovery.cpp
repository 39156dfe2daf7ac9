#include "adapters/sinks/sqlite_recovery.h"

#include "adapters/sinks/sqlite_database.h"

namespace samesink {
namespace {

Digest digest_of_rows(SqliteDatabase& database, const std::string& sql) {
  SqliteDatabase::Statement rows = database.prepare(sql);
  Digest sum;
  std::string packed;
  for (Row row; rows.next(row); packed.clear()) {
    for (const Value& cell : row) {
      const std::uint64_t header = cell.text.size() << 8 | static_cast<std::uint64_t>(cell.kind);
      packed.append(reinterpret_cast<const char*>(&header), sizeof header).append(cell.text);
    }
    sum += digest_of(packed);
  }
  return sum;
}

}  // namespace

std::optional<Digest> SqliteRecovery::digest(const std::filesystem::path& copy) const {
  if (!std::filesystem::is_regular_file(copy) || names_super_journal(copy.string() + kJournalSuffix)) {
    return std::nullopt;
  }
  // `[ -s db ] || create_tables` sees a first transaction that recovery will undo.
  Hasher hasher;
  hasher.add(has_first_page(copy) ? 1 : 0);
  try {
    SqliteDatabase database(copy, SqliteDatabase::Use::kCopy);
    // A damaged index hides behind sound rows, and must not merge with the state that has no damage.
    if (database.damage()) {
      return std::nullopt;
    }
    for (const char* sql : {"SELECT type, name, tbl_name, sql FROM sqlite_master", "PRAGMA user_version",
                            "PRAGMA application_id", "PRAGMA journal_mode"}) {
      hasher.add(digest_of_rows(database, sql));
    }
    // Row ids count: a cursor may read them, and they decide the order of a scan.
    // Virtual tables have no root page; their content is in shadow tables, which do.
    for (const Row& table : database.run("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 "
                                         "ORDER BY name")) {
      hasher.add(digest_of_rows(database, database.select_all(table[0].text, true)));
    }
    return hasher.digest();
  } catch (const SqliteError&) {
    return std::nullopt;
  }
}

}  // namespace samesink
