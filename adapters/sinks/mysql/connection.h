#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/compare/snapshot.h"

struct st_mysql;  // NOLINT(readability-identifier-naming)

namespace samesink::mysql {

/// The server has refused a statement.
struct Refusal : std::runtime_error {
  Refusal(unsigned own_number, const char* message) : runtime_error(message), number(own_number) {}

  /// It would have had to wait for a lock.
  [[nodiscard]] bool is_busy() const;

  unsigned number;
};

struct Rows {
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

/// One of our own. It waits for no lock, and keeps UTC.
class Connection {
 public:
  /// Throws a Refusal if it cannot log in.
  Connection(const std::string& socket, const std::string& user, const std::string& password);

  /// One statement. Throws a Refusal, or a UserError if the server has gone.
  Rows run(std::string_view sql);

  [[nodiscard]] std::string literal(const Value& value) const;

 private:
  [[noreturn]] void fail() const;

  std::unique_ptr<st_mysql, void (*)(st_mysql*)> handle_;
};

[[nodiscard]] std::string quoted_name(std::string_view name);

}  // namespace samesink::mysql
