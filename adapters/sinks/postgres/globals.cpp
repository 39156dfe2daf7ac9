// Roles are put back as rows of the catalogs, since CREATE ROLE would give them new ids, and the copies of a database
// know its owners and grantees by id.

#include "adapters/sinks/postgres/globals.h"

#include <fmt/core.h>

#include <array>

#include "adapters/os/files.h"

namespace samesink::postgres {
namespace {

struct Catalog {
  const char* name;
  const char* rows;  ///< Those that are not about a database.
};

// Roles come first, because grants name them. Only the last is missing from older versions.
constexpr std::array kCatalogs = {Catalog{"pg_authid", "true"},
                                  Catalog{"pg_auth_members", "true"},
                                  Catalog{"pg_db_role_setting", "setdatabase = 0"},
                                  Catalog{"pg_shdescription", "classoid = 'pg_authid'::regclass"},
                                  Catalog{"pg_shdepend", "dbid = 0 AND classid <> 'pg_database'::regclass"},
                                  Catalog{"pg_parameter_acl", "true"}};

/// Those that the pipeline has made itself.
std::string pipelines_databases(const Server& server) {
  return "FROM pg_database WHERE oid >= 16384 AND datname !~ '^samesink_[0-9a-f]{16}_[0-9]+$' AND datname <> '" +
         server.chosen_database() + "'";
}

std::string id_of(const std::string& database) {
  return fmt::format("(SELECT oid FROM pg_database WHERE datname = '{}')", database);
}

}  // namespace

Digest Globals::digest() const {
  Hasher hasher;
  for (const std::string& rows : catalogs) {
    hasher.add(rows);
  }
  return hasher.add(databases).add(settings).digest();
}

std::size_t Globals::bytes() const {
  std::size_t size = databases.size() + settings.size();
  for (const std::string& rows : catalogs) {
    size += rows.size();
  }
  return size;
}

void prepare_globals_query(const Server& server, Connection& connection) {
  if (!server.is_private()) {
    return;
  }
  const bool has_last = !connection.value(fmt::format("SELECT to_regclass('{}')", kCatalogs.back().name)).empty();
  std::string query = fmt::format(
      "SELECT (SELECT jsonb_agg(format('CREATE DATABASE %I OWNER %s', datname, datdba::regrole) ORDER BY datname) {})",
      pipelines_databases(server));
  for (std::size_t i = 0; i < kCatalogs.size() - (has_last ? 0 : 1); ++i) {
    query += fmt::format(", (SELECT coalesce(json_agg(t ORDER BY t::text), '[]') FROM {} t WHERE {})",
                         kCatalogs[i].name, kCatalogs[i].rows);
  }
  connection.run("PREPARE describe_globals AS " + query);
}

Globals read_globals(const Server& server, Connection& connection) {
  if (!server.is_private()) {
    return {};
  }
  const Result::Row found = connection.run("EXECUTE describe_globals").rows.at(0);
  Globals globals{.databases = found.at(0).value_or("[]"), .settings = read_file(server.settings_file())};
  for (std::size_t i = 1; i < found.size(); ++i) {
    globals.catalogs.push_back(*found[i]);
  }
  return globals;
}

void write_globals(const Server& server, Connection& connection, const Globals& wanted) {
  const auto run_each = [&](const std::string& select) {
    for (const Result::Row& statement : connection.run(select).rows) {
      connection.run(*statement[0]);
    }
  };
  run_each(fmt::format("SELECT format('DROP DATABASE %I', datname) {}", pipelines_databases(server)));
  for (std::size_t i = 0; i < wanted.catalogs.size(); ++i) {
    // One statement, since between two our own role would be gone.
    connection.run(
        fmt::format("WITH gone AS (DELETE FROM {0} WHERE {1} RETURNING 1) INSERT INTO {0} "
                    "SELECT * FROM json_populate_recordset(NULL::{0}, {2}) WHERE (SELECT count(*) FROM gone) >= 0",
                    kCatalogs.at(i).name, kCatalogs.at(i).rows, connection.quote(wanted.catalogs[i])));
  }
  run_each(fmt::format("SELECT jsonb_array_elements_text({})", connection.quote(wanted.databases)));
  if (read_file(server.settings_file()) != wanted.settings) {
    write_file(server.settings_file(), wanted.settings);
    connection.run("SELECT pg_reload_conf()");
  }
}

std::string detach_from_roles(Connection& connection, const std::string& database) {
  return connection.value(
      fmt::format("WITH gone AS (DELETE FROM pg_shdepend WHERE dbid = {} RETURNING *) SELECT json_agg(gone) FROM gone",
                  id_of(database)));
}

void attach_to_roles(Connection& connection, const std::string& database, const std::string& dependencies) {
  connection.run(
      fmt::format("INSERT INTO pg_shdepend SELECT {}, classid, objid, objsubid, refclassid, refobjid, deptype "
                  "FROM json_populate_recordset(NULL::pg_shdepend, {})",
                  id_of(database), connection.quote(dependencies)));
}

}  // namespace samesink::postgres
