// This file and all that it includes must also be valid C++17: see pqxx.cmake.

#include "adapters/sinks/postgres/connection.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <pqxx/pqxx>

#include "adapters/base/text.h"
#include "adapters/os/interrupt.h"

namespace samesink::postgres {
namespace {

std::string connection_string(const Parameters& parameters) {
  std::string text;
  for (auto [keyword, value] : parameters) {
    boost::replace_all(value, "\\", "\\\\");
    boost::replace_all(value, "'", "\\'");
    text += fmt::format("{}='{}' ", keyword, value);
  }
  return text;
}

std::string first_line(std::string_view message) {
  constexpr std::string_view kSeverity = "ERROR:";
  message.remove_prefix(message.substr(0, kSeverity.size()) == kSeverity ? kSeverity.size() : 0);
  return std::string(trim(message.substr(0, message.find('\n'))));
}

/// A lost connection, a lack of resources, a shutdown, a failed system call or an internal error.
bool is_servers_trouble(const std::string& sqlstate) {
  return sqlstate.empty() || any_glob_matches({"08*", "53*", "57P*", "58*", "XX*"}, sqlstate);
}

[[noreturn]] void throw_server_failure(const std::exception& error) {
  throw std::runtime_error("the PostgreSQL server failed: " + first_line(error.what()));
}

Result copy_of(const pqxx::result& found) {
  Result result;
  for (pqxx::row::size_type column = 0; column < found.columns(); ++column) {
    result.columns.push_back({found.column_name(column), found.column_type(column)});
  }
  result.rows.reserve(found.size());
  for (const auto& row : found) {
    Result::Row& cells = result.rows.emplace_back();
    for (const auto& field : row) {
      cells.push_back(field.is_null() ? std::nullopt : std::optional(std::string(field.c_str(), field.size())));
    }
  }
  return result;
}

}  // namespace

struct Connection::Library {
  explicit Library(const std::string& parameters) : connection(parameters) {}

  pqxx::connection connection;
  int first_backend = connection.backendpid();
};

Connection::Connection(const Parameters& parameters) {
  try {
    library_ = std::make_unique<Library>(connection_string(parameters));
  } catch (const pqxx::failure& error) {
    throw_server_failure(error);
  }
}

Connection::~Connection() = default;

Result Connection::run(const std::string& sql) {
  try {
    return copy_of(pqxx::nontransaction(library_->connection).exec(sql));
  } catch (const pqxx::sql_error& error) {
    if (is_servers_trouble(error.sqlstate())) {
      throw_server_failure(error);
    }
    throw SqlError(first_line(error.what()), error.sqlstate());
  } catch (const pqxx::failure& error) {
    throw_server_failure(error);
  }
}

std::string Connection::value(const std::string& sql) { return run(sql).rows.at(0).at(0).value_or(""); }

void Connection::read_pages(const std::string& select, const std::function<void(const Result&)>& see) {
  constexpr std::size_t kPageRows = 10000;
  const std::string fetch = fmt::format("FETCH {} FROM pages", kPageRows);
  Result page = run(fmt::format("CLOSE ALL; DECLARE pages NO SCROLL CURSOR FOR {}; {}", select, fetch));
  for (see(page); page.rows.size() == kPageRows; see(page)) {
    throw_if_interrupted();
    page = run(fetch);
  }
}

void Connection::transaction(const std::string& begin, const std::function<void()>& body) {
  try {
    run(begin);
    body();
    run("COMMIT");
  } catch (const SqlError&) {
    run("ROLLBACK");
    throw;
  }
}

std::string Connection::quote(const std::string& text) const { return library_->connection.quote(text); }

std::string Connection::quote_name(const std::string& name) const { return library_->connection.quote_name(name); }

bool Connection::is_original() const { return library_->connection.backendpid() == library_->first_backend; }

}  // namespace samesink::postgres
