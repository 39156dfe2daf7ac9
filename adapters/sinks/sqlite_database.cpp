#include "adapters/sinks/sqlite_database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "adapters/base/number.h"
#include "adapters/base/text.h"
#include "adapters/os/interrupt.h"
#include "adapters/sinks/sql_text.h"

namespace samesink {
namespace {

using Kind = Value::Kind;

constexpr int kStepsBetweenInterruptChecks = 100'000;
// Checking every index against its table takes about a second at this size.
constexpr std::size_t kLargestFullyChecked = std::size_t{16} << 20;

thread_local std::chrono::milliseconds clock_ahead{};

/// The name of a file system that is the usual one but for its clock, which CURRENT_TIMESTAMP reads.
const char* file_system_with_moved_clock() {
  static sqlite3_vfs* const usual = sqlite3_vfs_find(nullptr);
  static const char* const name = [] {
    static sqlite3_vfs moved = *usual;
    moved.zName = "samesink";
    moved.xCurrentTimeInt64 = [](sqlite3_vfs* /*own*/, sqlite3_int64* time) {
      const int code = usual->xCurrentTimeInt64(usual, time);
      *time += clock_ahead.count();
      return code;
    };
    sqlite3_vfs_register(&moved, 0);
    return moved.zName;
  }();
  return name;
}

[[noreturn]] void fail(sqlite3* handle) {
  throw_if_interrupted();
  const int code = sqlite3_errcode(handle);
  const bool file_is_short = sqlite3_extended_errcode(handle) == SQLITE_IOERR_SHORT_READ;
  if (code == SQLITE_FULL || code == SQLITE_NOMEM || code == SQLITE_CANTOPEN ||
      (code == SQLITE_IOERR && !file_is_short)) {
    throw std::runtime_error(fmt::format("cannot use a SQLite database: {}", sqlite3_errmsg(handle)));
  }
  throw SqliteError(code, sqlite3_errmsg(handle));
}

int compare_bytes(void* /*unused*/, int left_size, const void* left, int right_size, const void* right) {
  return std::string_view(static_cast<const char*>(left), left_size)
      .compare(std::string_view(static_cast<const char*>(right), right_size));
}

int bind_value(sqlite3_stmt* statement, int index, const Value& value) {
  if (value.kind <= Kind::kNull) {
    return sqlite3_bind_null(statement, index);
  }
  if (value.kind == Kind::kBoolean) {
    return sqlite3_bind_int(statement, index, value.text == "true" ? 1 : 0);
  }
  if (const auto whole = parse_number<sqlite3_int64>(value.text); whole && value.kind == Kind::kExact) {
    return sqlite3_bind_int64(statement, index, *whole);
  }
  if (const auto real = parse_number<double>(value.text); real && value.kind == Kind::kFloat) {
    return sqlite3_bind_double(statement, index, *real);
  }
  return sqlite3_bind_text64(statement, index, value.text.data(), value.text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

void read_value(sqlite3_stmt* statement, int index, Value& value) {
  const int type = sqlite3_column_type(statement, index);
  if (type == SQLITE_FLOAT) {
    value = Value::of_float(sqlite3_column_double(statement, index));
    return;
  }
  const void* bytes =
      type == SQLITE_BLOB ? sqlite3_column_blob(statement, index) : sqlite3_column_text(statement, index);
  value.text.assign(std::string_view(static_cast<const char*>(bytes), sqlite3_column_bytes(statement, index)));
  value.kind = type == SQLITE_NULL      ? Kind::kNull
               : type == SQLITE_INTEGER ? Kind::kExact
               : type == SQLITE_TEXT    ? Kind::kText
                                        : Kind::kBytes;
}

}  // namespace

SqliteDatabase::Statement::Statement(sqlite3_stmt* statement) : statement_(statement, sqlite3_finalize) {}

void SqliteDatabase::Statement::bind(const Row& values) {
  sqlite3_reset(statement_.get());
  int index = 0;
  for (const Value& value : values) {
    if (bind_value(statement_.get(), ++index, value) != SQLITE_OK) {
      fail(sqlite3_db_handle(statement_.get()));
    }
  }
}

bool SqliteDatabase::Statement::next(Row& row) {
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) {
    fail(sqlite3_db_handle(statement_.get()));
  }
  row.resize(sqlite3_data_count(statement_.get()));
  for (std::size_t i = 0; i < row.size(); ++i) {
    read_value(statement_.get(), static_cast<int>(i), row[i]);
  }
  return code == SQLITE_ROW;
}

std::vector<std::string> SqliteDatabase::Statement::columns() const {
  std::vector<std::string> names(sqlite3_column_count(statement_.get()));
  for (std::size_t i = 0; i < names.size(); ++i) {
    names[i] = sqlite3_column_name(statement_.get(), static_cast<int>(i));
  }
  return names;
}

bool SqliteDatabase::Statement::reads_only() const { return sqlite3_stmt_readonly(statement_.get()) != 0; }

void SqliteDatabase::set_clock(std::chrono::nanoseconds ahead) {
  clock_ahead = std::chrono::floor<std::chrono::milliseconds>(ahead);
}

SqliteDatabase::SqliteDatabase(const std::filesystem::path& file, Use use) : handle_(nullptr, sqlite3_close_v2) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(file.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                   file_system_with_moved_clock());
  handle_.reset(handle);
  if (code != SQLITE_OK) {
    fail(handle);
  }
  file_size_ = std::filesystem::file_size(file);
  sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_progress_handler(handle, kStepsBetweenInterruptChecks, [](void*) { return interrupting_signal(); }, nullptr);
  if (use == Use::kCopy) {
    // Reading every row needs no order, so bytewise order can stand in for a collation of the pipeline's own.
    sqlite3_collation_needed(handle, this, [](void* self, sqlite3* database, int /*encoding*/, const char* name) {
      static_cast<SqliteDatabase*>(self)->lacks_collation_ = true;
      sqlite3_create_collation(database, name, SQLITE_UTF8, nullptr, compare_bytes);
    });
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    // The WAL index then lives in memory, and is rebuilt from the WAL itself.
    run("PRAGMA locking_mode = EXCLUSIVE");
    run("PRAGMA ignore_check_constraints = ON");
  }
  load_schema();
  run("PRAGMA synchronous = OFF");
}

void SqliteDatabase::load_schema() {
  try {
    run("SELECT 1 FROM sqlite_master LIMIT 1");
  } catch (const SqliteError& error) {
    // Damage leaves no definition at all, or one of the wrong page. The version in the header would tell less: it is
    // that of the last writer, who may be us.
    if (!any_glob_matches({"malformed database schema (*) - near *: syntax error",
                           "malformed database schema (*) - unrecognized token*",
                           "malformed database schema (*) - unknown table option*"},
                          error.what())) {
      throw;
    }
    why_too_new_ = fmt::format("the schema is for a newer version of SQLite than the {} that samesink uses: {}",
                               sqlite3_libversion(), error.what());
    // SQLite then passes over the definitions that it cannot parse.
    run("PRAGMA writable_schema = ON");
  }
}

bool SqliteDatabase::understands(const std::string& name) {
  return why_too_new_.empty() ||
         !run("SELECT 1 FROM pragma_table_list(?1) UNION ALL SELECT 1 FROM pragma_index_xinfo(?1)",
              {Value::of_text(name)})
              .empty();
}

SqliteDatabase::Statement SqliteDatabase::prepare(const std::string& sql) {
  const char* rest = sql.c_str();
  const auto next_statement = [&] {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), rest, -1, &statement, &rest) != SQLITE_OK) {
      fail(handle_.get());
    }
    return Statement(statement);
  };
  Statement first = next_statement();
  if (!first.statement_ || (*rest != '\0' && next_statement().statement_)) {
    throw SqliteError(SQLITE_ERROR, "give exactly one SQL statement");
  }
  return first;
}

std::vector<Row> SqliteDatabase::run(const std::string& sql, const Row& values) {
  Statement statement = prepare(sql);
  statement.bind(values);
  std::vector<Row> rows;
  for (Row row; statement.next(row);) {
    rows.push_back(row);
  }
  return rows;
}

std::optional<std::string> SqliteDatabase::damage() {
  try {
    // The check would take the pages of what was passed over for lost.
    for (const Row& stored :
         why_too_new_.empty() ? std::vector<Row>{} : run("SELECT name FROM sqlite_master WHERE rootpage > 0")) {
      if (!understands(stored[0].text)) {
        return std::nullopt;
      }
    }
    std::string found = "ok";
    if (file_size_ <= kLargestFullyChecked) {
      found = run("PRAGMA integrity_check(1)").at(0).at(0).text;
    }
    // Under a stand-in collation a sound index looks out of order.
    if (file_size_ > kLargestFullyChecked || lacks_collation_) {
      found = run("PRAGMA quick_check(1)").at(0).at(0).text;
    }
    return found == "ok" ? std::nullopt : std::optional(found.substr(found.rfind('\n') + 1));
  } catch (const SqliteError& error) {
    // SQLITE_ERROR: the check needs a function or a module that only the pipeline has.
    return error.code() == SQLITE_ERROR ? std::nullopt : std::optional(error.what());
  }
}

std::string SqliteDatabase::select_all(const std::string& table, bool with_row_id) {
  constexpr std::string_view kOrdinary = "0";
  constexpr std::string_view kStoredGenerated = "3";
  std::vector<std::string> columns;
  for (const Row& column : run("PRAGMA table_xinfo(" + sql_name(table) + ")")) {
    if (column.at(6).text == kOrdinary || column.at(6).text == kStoredGenerated) {
      columns.push_back(sql_name(column.at(1).text));
    }
  }
  if (with_row_id && sqlite3_table_column_metadata(handle_.get(), "main", table.c_str(), "_rowid_", nullptr, nullptr,
                                                   nullptr, nullptr, nullptr) == SQLITE_OK) {
    columns.emplace_back("_rowid_");
  }
  return fmt::format("SELECT {} FROM {} NOT INDEXED", join(columns, ", "), sql_name(table));
}

}  // namespace samesink
