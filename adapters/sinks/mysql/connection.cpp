#include "adapters/sinks/mysql/connection.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <boost/algorithm/hex.hpp>

#include "adapters/base/error.h"
#include "adapters/sinks/sql_text.h"

namespace samesink::mysql {
namespace {

constexpr unsigned kBinaryCharset = 63;

Value value_in(const MYSQL_FIELD& field, std::string text) {
  switch (field.type) {
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return Value::of_float(std::strtod(text.c_str(), nullptr));
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
      return Value::of_text(text);
    default:
      if (IS_NUM(field.type)) {
        return Value::of_decimal(std::move(text));
      }
      return {field.charsetnr == kBinaryCharset ? Value::Kind::kBytes : Value::Kind::kText, std::move(text)};
  }
}

}  // namespace

bool Refusal::is_busy() const { return number == ER_LOCK_WAIT_TIMEOUT || number == ER_LOCK_DEADLOCK; }

Connection::Connection(const std::string& socket, const std::string& user, const std::string& password)
    : handle_(::mysql_init(nullptr), ::mysql_close) {
  ::mysql_options(handle_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (::mysql_real_connect(handle_.get(), "localhost", user.c_str(), password.c_str(), nullptr, 0, socket.c_str(), 0) ==
      nullptr) {
    throw Refusal(::mysql_errno(handle_.get()), ::mysql_error(handle_.get()));
  }
  run("SET lock_wait_timeout = 0, innodb_lock_wait_timeout = 0, time_zone = '+00:00'");
}

void Connection::fail() const {
  const unsigned number = ::mysql_errno(handle_.get());
  if (number == CR_SERVER_GONE_ERROR || number == CR_SERVER_LOST) {
    throw UserError("the MariaDB server has ended");
  }
  throw Refusal(number, ::mysql_error(handle_.get()));
}

Rows Connection::run(std::string_view sql) {
  if (::mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) {
    fail();
  }
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(::mysql_store_result(handle_.get()),
                                                                ::mysql_free_result);
  Rows found;
  if (!result) {
    if (::mysql_field_count(handle_.get()) != 0) {
      fail();
    }
    return found;
  }
  const MYSQL_FIELD* fields = ::mysql_fetch_fields(result.get());
  for (unsigned column = 0; column < ::mysql_num_fields(result.get()); ++column) {
    found.columns.emplace_back(fields[column].name);
  }
  while (char** cells = ::mysql_fetch_row(result.get())) {
    const unsigned long* sizes = ::mysql_fetch_lengths(result.get());
    Row& row = found.rows.emplace_back();
    for (std::size_t column = 0; column < found.columns.size(); ++column) {
      row.push_back(cells[column] == nullptr ? Value{Value::Kind::kNull, {}}
                                             : value_in(fields[column], {cells[column], sizes[column]}));
    }
  }
  return found;
}

std::string Connection::literal(const Value& value) const {
  switch (value.kind) {
    case Value::Kind::kAbsent:
    case Value::Kind::kNull:
      return "NULL";
    case Value::Kind::kBoolean:
    case Value::Kind::kExact:
      return value.text;
    case Value::Kind::kBytes:
      return "X'" + boost::algorithm::hex(value.text) + "'";
    default:
      std::string escaped(2 * value.text.size() + 1, '\0');
      escaped.resize(::mysql_real_escape_string(handle_.get(), escaped.data(), value.text.data(), value.text.size()));
      return "'" + escaped + "'";
  }
}

std::string quoted_name(std::string_view name) { return sql_quoted(name, '`'); }

}  // namespace samesink::mysql
