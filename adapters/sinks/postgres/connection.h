#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace samesink::postgres {

/// libpq's connection keywords and their values.
using Parameters = std::map<std::string, std::string>;

/// The server refused a statement. Trouble with the server itself is a plain std::runtime_error.
class SqlError : public std::runtime_error {
 public:
  SqlError(const std::string& message, std::string sqlstate)
      : std::runtime_error(message), sqlstate_(std::move(sqlstate)) {}

  [[nodiscard]] bool is_lock_timeout() const { return sqlstate_ == "55P03"; }

 private:
  std::string sqlstate_;
};

struct Result {
  struct Column {
    std::string name;
    std::uint32_t type = 0;
  };
  using Row = std::vector<std::optional<std::string>>;

  std::vector<Column> columns;
  std::vector<Row> rows;
};

/// A connection of our own. It keeps libpqxx, whose versions 6 and 7 differ, to one file.
class Connection {
 public:
  explicit Connection(const Parameters& parameters);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Runs one statement or several, and gives the rows of the last.
  Result run(const std::string& sql);
  /// The first cell of `run`.
  [[nodiscard]] std::string value(const std::string& sql);
  /// Shows a large result a page at a time, and at least once. Call it inside a transaction.
  void read_pages(const std::string& select, const std::function<void(const Result&)>& see);

  /// Runs `body` between `begin` and COMMIT, and rolls back if it throws SqlError.
  void transaction(const std::string& begin, const std::function<void()>& body);

  [[nodiscard]] std::string quote(const std::string& text) const;
  [[nodiscard]] std::string quote_name(const std::string& name) const;

  /// False once libpqxx 6 has silently replaced a broken session, and what was prepared in it is gone.
  [[nodiscard]] bool is_original() const;

 private:
  struct Library;
  std::unique_ptr<Library> library_;
};

}  // namespace samesink::postgres
