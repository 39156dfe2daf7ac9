#include <fmt/core.h>
#include <libpq-fe.h>

#include <array>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/log.h"
#include "adapters/sinks/postgres/server.h"

namespace samesink::postgres {
namespace {

constexpr int kOldestVersion = 130000;  // The first with DROP DATABASE ... WITH (FORCE).

// A check connects before it creates a database, and the list of databases is fixed before the connections are read.
constexpr const char* kLeftByDeadChecks = R"(
SELECT quote_ident(datname) FROM pg_database d
WHERE datname ~ '^samesink_[0-9a-f]{16}_[0-9]+$' AND pg_get_userbyid(datdba) = current_user
  AND NOT EXISTS (SELECT FROM pg_stat_activity
                  WHERE application_name = substring(d.datname FROM '^samesink_[0-9a-f]+')))";

/// libpq's own messages are not passed on here, since they quote the URL with its password.
void check_url(const std::string& url, const std::string& key) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(::PQconninfoParse(url.c_str(), nullptr),
                                                                               ::PQconninfoFree);
  const std::string hint =
      "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @ and %2F for / in a password";
  if (!options) {
    throw UserError(key + " is not a PostgreSQL URL", hint);
  }
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const std::string keyword = option->keyword;
    const std::string value = option->val == nullptr ? "" : option->val;
    // The rest of a password that holds such a character lands in one of these, which later messages show.
    if ((keyword == "host" || keyword == "port" || keyword == "dbname") && value.find('@') != std::string::npos) {
      throw UserError(key + " has an @ after its host", hint);
    }
    if ((keyword == "sslmode" || keyword == "gssencmode") && any_glob_matches({"require", "verify-*"}, value)) {
      throw UserError(key + " asks for encryption, but the proxy speaks to the server without it",
                      "use a disposable server that takes plain connections, or leave url out for a private one");
    }
  }
}

/// Lets libpq fill in what the URL leaves to its defaults, the environment and the password file.
Parameters log_in(const std::string& url, const std::string& key) {
  const std::array<const char*, 5> keywords = {"connect_timeout", "dbname", "sslmode", "gssencmode", nullptr};
  const std::array<const char*, 5> values = {"30", url.c_str(), "disable", "disable", nullptr};
  const std::unique_ptr<PGconn, void (*)(PGconn*)> owner(::PQconnectdbParams(keywords.data(), values.data(), 1),
                                                         ::PQfinish);
  const PGconn* connection = owner.get();
  if (::PQstatus(connection) != CONNECTION_OK) {
    throw UserError(fmt::format("cannot log in to the server of {}: {}", key, trim(::PQerrorMessage(connection))));
  }
  if (::PQserverVersion(connection) < kOldestVersion) {
    throw UserError(fmt::format("the server of {} is older than PostgreSQL 13", key));
  }
  return {{"host", ::PQhost(connection)},
          {"port", ::PQport(connection)},
          {"user", ::PQuser(connection)},
          {"password", ::PQpass(connection)},
          {"dbname", ::PQdb(connection)}};
}

class UsersServer final : public Server {
 public:
  UsersServer(const std::string& url, const std::string& key) {
    check_url(url, key);
    set_login(log_in(url, key));
    presence_.emplace(login());
    presence_->run("SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'");
    if (presence_->value("SELECT rolcreatedb OR rolsuper FROM pg_roles WHERE rolname = current_user") != "t") {
      throw UserError(fmt::format("the user in {} may not create databases", key),
                      "samesink works only in scratch databases of its own; grant CREATEDB with ALTER ROLE");
    }
    for (const Result::Row& database : presence_->run(kLeftByDeadChecks).rows) {
      log::info("dropping {}, which an earlier check left", *database[0]);
      presence_->run(fmt::format("DROP DATABASE IF EXISTS {} WITH (FORCE)", *database[0]));
    }
  }

 private:
  /// Open for the whole check, which is how other checks tell that its databases are in use.
  std::optional<Connection> presence_;
};

}  // namespace

std::unique_ptr<Server> join_server(const std::string& url, const std::string& key) {
  return std::make_unique<UsersServer>(url, key);
}

}  // namespace samesink::postgres
