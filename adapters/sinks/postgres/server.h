#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "adapters/os/unique_fd.h"
#include "adapters/sinks/postgres/cluster.h"
#include "adapters/sinks/postgres/connection.h"

namespace samesink::postgres {

/// Where a worker makes its databases: a private server of its own, or the user's, which all workers share.
/// Any thread may call it.
class Server {
 public:
  virtual ~Server() = default;

  /// Has host, port, user, password, and as dbname a database from which others can be created.
  [[nodiscard]] const Parameters& login() const { return login_; }

  /// What follows CREATE DATABASE ... TEMPLATE ... to make it quick.
  [[nodiscard]] const std::string& copy_strategy() const { return copy_strategy_; }

  /// The name that the spec gives the pipeline's database, or empty. It needs quotes, but no escapes.
  [[nodiscard]] const std::string& chosen_database() const { return chosen_database_; }
  /// A database name that no check has used.
  [[nodiscard]] std::string new_database_name();

  /// A connection on which nothing has been said, for the proxy.
  [[nodiscard]] UniqueFd dial() const;

  /// Where ALTER SYSTEM writes. Empty on the user's server, where nothing outside our own databases is ours to change.
  [[nodiscard]] virtual std::filesystem::path settings_file() const { return {}; }
  [[nodiscard]] bool is_private() const { return !settings_file().empty(); }

  /// As `Sink::set_clock`.
  [[nodiscard]] virtual bool set_clock(std::chrono::nanoseconds /*ahead*/) { return false; }

 protected:
  Server();

  void set_login(Parameters login);
  void set_chosen_database(std::string name) { chosen_database_ = std::move(name); }
  void set_copy_strategy(std::string clause) { copy_strategy_ = std::move(clause); }

 private:
  /// "samesink_" and 16 random hexadecimal digits. Our connections give it as their application_name.
  std::string check_name_;
  Parameters login_;
  std::string copy_strategy_;
  std::string chosen_database_;
  std::atomic<unsigned> databases_named_ = 0;
};

/// Starts a server on a copy of `cluster`. It ends with the returned object, and with this process.
[[nodiscard]] std::unique_ptr<Server> start_private_server(const Cluster& cluster);

/// Logs in to the user's server, and drops the databases that dead checks left there. `key` names the URL in messages.
[[nodiscard]] std::unique_ptr<Server> join_server(const std::string& url, const std::string& key);

}  // namespace samesink::postgres
