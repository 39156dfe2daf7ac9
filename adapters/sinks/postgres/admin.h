#pragma once

#include <cstdint>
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

  /// Whether that backend waits for a lock, or for a snapshot that is safe to read.
  [[nodiscard]] bool is_blocked(std::uint32_t pid);
  void terminate(std::uint32_t pid);
  /// Ends every connection to the database, and waits until they are gone.
  void vacate(const std::string& database);

  void create(const std::string& database, const std::string& original);
  void drop(const std::string& database);
  /// As ALTER DATABASE ... SET, for a value as the server stores it.
  void set_default(const std::string& database, const std::string& setting, const std::string& value);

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
  OwnedDatabase(Admin& admin, const std::string& original);
  OwnedDatabase(const OwnedDatabase&) = delete;
  OwnedDatabase& operator=(const OwnedDatabase&) = delete;
  ~OwnedDatabase();

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Admin& admin_;
  std::string name_;
};

}  // namespace samesink::postgres
