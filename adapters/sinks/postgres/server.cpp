#include "adapters/sinks/postgres/server.h"

#include <fmt/core.h>

#include "adapters/relay/socket.h"
#include "adapters/relay/variable.h"

namespace samesink::postgres {

Server::Server() : check_name_("samesink_" + random_digits()) {}

void Server::set_login(Parameters login) {
  login_ = std::move(login);
  login_["application_name"] = check_name_;
  login_["client_encoding"] = "UTF8";
  // Given in full, since libpq would take what is missing from the caller's PG* variables.
  login_["sslmode"] = "disable";
  login_["gssencmode"] = "disable";
  login_["channel_binding"] = "disable";
  login_["target_session_attrs"] = "any";
  login_["hostaddr"] = "";
  login_["connect_timeout"] = "30";
  // These win over the settings of the database and the role, so that values are always spelt alike.
  login_["options"] =
      "-c client_min_messages=error -c DateStyle=ISO,MDY -c IntervalStyle=postgres -c TimeZone=UTC "
      "-c extra_float_digits=3 -c bytea_output=hex -c row_security=off -c synchronous_commit=off -c jit=off "
      "-c synchronize_seqscans=off -c max_parallel_workers_per_gather=0 -c statement_timeout=10min "
      "-c role=none -c lock_timeout=1min -c default_transaction_read_only=off -c idle_in_transaction_session_timeout=0";
}

std::string Server::new_database_name() { return fmt::format("{}_{}", check_name_, ++databases_named_); }

UniqueFd Server::dial() const {
  const std::string& host = login_.at("host");
  const std::string& port = login_.at("port");
  return host.starts_with('/') ? connect_unix(fmt::format("{}/.s.PGSQL.{}", host, port)) : connect_tcp(host, port);
}

}  // namespace samesink::postgres
