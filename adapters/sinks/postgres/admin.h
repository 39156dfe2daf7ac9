#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "adapters/sinks/postgres/connection.h"
#include "adapters/sinks/postgres/server.h"

namespace samesink::postgres {

/// Acts on databases and backends from outside them. Any thread may call it.
class Admin {
 public:
  explicit Admin(Server& server) : server_(server), connection_(server.login()) {}

  [[nodiscard]] Server& server() { return server_; }

  /// Whether that backend waits for a lock or for a snapshot that is safe to read, or is in pg_sleep.
  [[nodiscard]] bool is_waiting(std::uint32_t pid);
  void terminate(std::uint32_t pid);
  /// Ends every connection to the database, and waits until they are gone.
  void vacate(const std::string& database);

  void create(const std::string& database, const std::string& original);
  void drop(const std::string& database);
  [[nodiscard]] std::size_t size_of(const std::string& database);

  /// Lends the connection, which is to none of our databases.
  void with_connection(const std::function<void(Connection&)>& use);

  /// Throws if the server is dead.
  void ping();

 private:
  Result run(const std::string& sql);

  Server& server_;
  std::mutex mutex_;
  Connection connection_;
};

/// A database that is dropped with this object.
class OwnedDatabase {
 public:
  /// With no `name`, it gets a new one.
  OwnedDatabase(Admin& admin, const std::string& original, const std::string& name = {});
  OwnedDatabase(const OwnedDatabase&) = delete;
  OwnedDatabase& operator=(const OwnedDatabase&) = delete;
  ~OwnedDatabase();

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Admin& admin_;
  std::string name_;
};

}  // namespace samesink::postgres
