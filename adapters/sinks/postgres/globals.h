#pragma once

#include <string>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/sinks/postgres/connection.h"
#include "adapters/sinks/postgres/server.h"

namespace samesink::postgres {

/// What belongs to a whole private server: roles, their memberships and settings, the databases that the pipeline
/// made, and what ALTER SYSTEM wrote. On the user's server it is always empty.
struct Globals {
  std::vector<std::string> catalogs;  ///< The rows of each, as JSON.
  std::string databases;              ///< The statements that make them, as JSON.
  std::string settings;

  bool operator==(const Globals&) const = default;
  [[nodiscard]] Digest digest() const;
  [[nodiscard]] std::size_t bytes() const;
};

/// Call once on each connection, before `read_globals`.
void prepare_globals_query(const Server& server, Connection& connection);
[[nodiscard]] Globals read_globals(const Server& server, Connection& connection);

/// No database of ours may depend on a role at this time.
void write_globals(const Server& server, Connection& connection, const Globals& wanted);

/// Makes the server forget which roles a database depends on, and gives that as JSON. Otherwise our copies of a
/// database would stand in the way of the pipeline's DROP ROLE.
[[nodiscard]] std::string detach_from_roles(Connection& connection, const std::string& database);
void attach_to_roles(Connection& connection, const std::string& database, const std::string& dependencies);

}  // namespace samesink::postgres
