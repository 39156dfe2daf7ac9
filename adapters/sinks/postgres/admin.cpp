#include "adapters/sinks/postgres/admin.h"

#include <fmt/core.h>

#include <thread>

#include "adapters/os/log.h"

// Database names here have no character that needs an escape.

namespace samesink::postgres {

Result Admin::run(const std::string& sql) {
  const std::lock_guard lock(mutex_);
  return connection_.run(sql);
}

bool Admin::is_waiting(std::uint32_t pid) {
  return !run(fmt::format("SELECT WHERE pg_blocking_pids({0}) || pg_safe_snapshot_blocking_pids({0}) <> '{{}}' OR "
                          "(SELECT wait_event FROM pg_stat_get_activity({0})) = 'PgSleep'",
                          pid))
              .rows.empty();
}

void Admin::terminate(std::uint32_t pid) { run(fmt::format("SELECT pg_terminate_backend({})", pid)); }

void Admin::vacate(const std::string& database) {
  using namespace std::chrono_literals;
  // The server would wait by itself, but in steps of 100 ms.
  const std::string terminate_all = fmt::format(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL) WHERE backend_type = 'client backend' "
      "AND datid = (SELECT oid FROM pg_database WHERE datname = '{}')",
      database);
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!run(terminate_all).rows.empty()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("a connection to the PostgreSQL server will not end");
    }
    std::this_thread::sleep_for(500us);
  }
}

void Admin::create(const std::string& database, const std::string& original) {
  run(fmt::format(R"(CREATE DATABASE "{}" TEMPLATE "{}" {})", database, original, server_.copy_strategy()));
}

void Admin::drop(const std::string& database) {
  run(fmt::format(R"(DROP DATABASE IF EXISTS "{}" WITH (FORCE))", database));
}

std::size_t Admin::size_of(const std::string& database) {
  return std::stoull(*run(fmt::format("SELECT pg_database_size('{}')", database)).rows.at(0).at(0));
}

void Admin::with_connection(const std::function<void(Connection&)>& use) {
  const std::lock_guard lock(mutex_);
  use(connection_);
}

void Admin::ping() { run("SELECT"); }

OwnedDatabase::OwnedDatabase(Admin& admin, const std::string& original, const std::string& name)
    : admin_(admin), name_(name.empty() ? admin.server().new_database_name() : name) {
  admin_.create(name_, original);
}

OwnedDatabase::~OwnedDatabase() {
  try {
    admin_.vacate(name_);
    admin_.drop(name_);
  } catch (const std::exception& error) {
    log::info("cannot drop {}: {}", name_, error.what());
  }
}

}  // namespace samesink::postgres
