#pragma once

#include <sqlite3.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "adapters/compare/snapshot.h"

namespace samesink {

/// SQLite refused a statement or a file. Trouble on our side, such as a full disk, is never one of these.
class SqliteError : public std::runtime_error {
 public:
  SqliteError(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  /// The primary result code, such as SQLITE_BUSY.
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// One connection, which never waits for a lock. Methods throw SqliteError.
class SqliteDatabase {
 public:
  enum class Use {
    kCopy,    ///< A private copy: it is recovered on first use, and then only read.
    kShared,  ///< The pipeline's own file, which a paused run may have open.
  };

  class Statement {
   public:
    /// Starts again, with `values` for the parameters.
    void bind(const Row& values);
    /// Reads the next row, or returns false.
    bool next(Row& row);
    [[nodiscard]] std::vector<std::string> columns() const;
    [[nodiscard]] bool reads_only() const;

   private:
    friend class SqliteDatabase;
    explicit Statement(sqlite3_stmt* statement);

    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  SqliteDatabase(const std::filesystem::path& file, Use use);
  SqliteDatabase(const SqliteDatabase&) = delete;
  SqliteDatabase& operator=(const SqliteDatabase&) = delete;
  ~SqliteDatabase() = default;

  /// From now on this thread's connections find the time of day so far `ahead` of the real one.
  static void set_clock(std::chrono::nanoseconds ahead);

  /// Takes exactly one statement.
  [[nodiscard]] Statement prepare(const std::string& sql);
  /// Runs one statement and returns all its rows.
  std::vector<Row> run(const std::string& sql, const Row& values = {});

  /// The first damage that SQLite's own check finds in pages and indexes.
  [[nodiscard]] std::optional<std::string> damage();

  /// Whether this SQLite understands the definition of a table or an index.
  [[nodiscard]] bool understands(const std::string& name);
  /// Why part of the schema was passed over, if a newer SQLite wrote it. Otherwise empty.
  [[nodiscard]] const std::string& why_too_new() const { return why_too_new_; }

  /// A SELECT of the table's stored columns. Computed ones may need the pipeline's own functions.
  [[nodiscard]] std::string select_all(const std::string& table, bool with_row_id = false);

 private:
  void load_schema();

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::size_t file_size_ = 0;
  bool lacks_collation_ = false;
  std::string why_too_new_;
};

}  // namespace samesink
