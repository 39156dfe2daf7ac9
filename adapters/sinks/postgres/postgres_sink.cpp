#include <fmt/core.h>

#include <algorithm>

#include "adapters/relay/relay.h"
#include "adapters/relay/variable.h"
#include "adapters/sinks/postgres/admin.h"
#include "adapters/sinks/postgres/database.h"
#include "adapters/sinks/postgres/delivery.h"
#include "adapters/sinks/postgres/open_delivery.h"
#include "adapters/sinks/postgres/protocol.h"
#include "adapters/sinks/postgres/tables.h"
#include "adapters/sinks/sink.h"

namespace samesink {
namespace postgres {
namespace {

Cluster::Login read_login(const TomlTable& table) {
  const auto read = [&](const std::string& key, bool is_name) {
    if (!table.has(key)) {
      return std::string();
    }
    if (table.has("url")) {
      table.fail(key, "cannot be chosen on a server of your own", "leave url out, to have a private server started");
    }
    std::string text = is_name ? table.required_string(key) : read_password(table);
    const bool is_plain = percent_encoded(text) == text && text.size() < 64 && !text.starts_with("template");
    if (is_name ? !is_plain : text.find_first_of("\r\n") != std::string::npos) {
      table.fail(key, is_name ? "must be up to 63 letters, digits, _, - and ., and must not start with \"template\""
                              : "must be one line");
    }
    return text;
  };
  return {.database = read("database", true), .user = read("user", true), .password = read("password", false)};
}

class PostgresSink final : public Sink {
 public:
  PostgresSink(const SinkSpec& spec, std::string variable, std::shared_ptr<Server> server, const SinkContext& context)
      : spec_(spec),
        variable_(std::move(variable)),
        workspace_(std::filesystem::weakly_canonical(context.workspace)),
        server_(std::move(server)),
        admin_(*server_),
        database_(admin_),
        listener_(*context.gate, [this](Caller& caller) { serve(caller); }) {}

  Snapshot snapshot() override {
    Snapshot snapshot = read_tables(database().connection(), spec_.rules.exclude);
    std::ranges::move(listener_.warnings(), std::back_inserter(snapshot.warnings));
    if (!server_->is_private() && role_names() != first_role_names_) {
      snapshot.warnings.emplace_back(
          "the roles of a server given by url have changed, and are not put back between trials");
    }
    return snapshot;
  }

  std::optional<std::string> query(const std::string& sql, Table& rows) override {
    return run_query(database().connection(), sql, rows);
  }

  bool change(const TableChanges& changes) override {
    if (changes.stays_open) {
      return open_delivery_.add(database().login(), changes);
    }
    if (change_rows(database().connection(), changes)) {
      return true;
    }
    if (!open_delivery_.is_open()) {
      return false;
    }
    // The table makes its writers take turns.
    commit_delivery();
    return change_rows(database().connection(), changes);
  }

  void commit_delivery() override { open_delivery_.end(true); }

  bool blocks_readers() override {
    return database().connection().value(R"(
      SELECT EXISTS (SELECT FROM pg_locks JOIN pg_class c ON c.oid = relation JOIN pg_database d ON d.oid = database
                     WHERE mode = 'AccessExclusiveLock' AND relpersistence <> 't' AND datname = current_database()))") ==
           "t";
  }

  Environment environment() const override {
    const std::string& user = server_->login().at("user");
    return {{variable_, fmt::format("postgresql://{}:{}@127.0.0.1:{}/{}", percent_encoded(user),
                                    percent_encoded(password()), port(), database_.name())},
            {"PGHOST", "127.0.0.1"},
            {"PGPORT", std::to_string(port())},
            {"PGSSLMODE", "disable"},  // Go's lib/pq would insist on TLS.
            {"PGUSER", user},
            {"PGPASSWORD", password()},
            {"PGDATABASE", database_.name()}};
  }

  std::uint16_t port() const override { return listener_.port(); }

  std::vector<std::string> secrets() const override {
    return password().empty() ? std::vector<std::string>() : std::vector{password(), percent_encoded(password())};
  }

  void quiesce() override {
    listener_.close_connections();
    admin_.ping();
  }

  std::shared_ptr<const SinkState> capture(bool mid_run) override {
    return open_delivery_.is_open() ? nullptr : database().capture(mid_run);
  }
  void restore(const SinkState& state) override {
    open_delivery_.end(false);
    database().restore(state);
  }
  bool set_clock(std::chrono::nanoseconds ahead) override { return server_->set_clock(ahead); }

 private:
  const std::string& password() const { return server_->login().at("password"); }

  std::string role_names() {
    return database_.connection().value("SELECT array_agg(rolname ORDER BY rolname) FROM pg_roles");
  }

  Database& database() {
    listener_.rethrow_failure();
    return database_;
  }

  void serve(Caller& caller) {
    Protocol protocol({spec_.name, secrets()}, database_.name(), workspace_);
    Backend backend{.wire = Wire(server_->dial()),
                    .is_waiting =
                        [&] {
                          open_delivery_.commit_if_it_blocks(protocol.backend_pid());
                          return admin_.is_waiting(protocol.backend_pid());
                        },
                    .abort = [&] { admin_.terminate(protocol.backend_pid()); }};
    relay(caller, backend, protocol);
  }

  const SinkSpec& spec_;
  std::string variable_;
  std::filesystem::path workspace_;
  std::shared_ptr<Server> server_;
  Admin admin_;
  Database database_;
  OpenDelivery open_delivery_;
  std::string first_role_names_ = role_names();
  Listener listener_;
};

class PostgresType final : public SinkType {
 public:
  PostgresType(const std::string& name, const TomlTable& table)
      : SinkType(read_sink_spec(name, table, {"env", "url", "queries", "address", "database", "user", "password"})),
        table_(table),
        variable_(read_url_variable(table, "DATABASE_URL")),
        url_(table.has("url") ? table.required_string("url") : ""),
        login_(read_login(table)) {}

  Traits traits() const override { return {.server = true, .sql = true, .accepts_rows = true}; }

  void start(const std::filesystem::path& scratch) override {
    if (url_.empty()) {
      cluster_.emplace(scratch, login_);
    } else {
      users_server_ = join_server(expanded_url(), table_.full_name("url"));
    }
  }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    // The clock, the roles and the transaction ids belong to a whole server, so workers share none if we can help it.
    std::shared_ptr<Server> server = cluster_ ? start_private_server(*cluster_) : users_server_;
    return std::make_unique<PostgresSink>(spec(), variable_, std::move(server), context);
  }

 private:
  std::string expanded_url() const {
    Environment variables = current_environment();
    std::string url = url_;
    for (std::size_t at = 0; (at = url.find("${", at)) != std::string::npos;) {
      const std::size_t end = url.find('}', at);
      if (end == std::string::npos) {
        table_.fail("url", "has a ${ with no }");
      }
      const std::string name = url.substr(at + 2, end - at - 2);
      const std::string& value = variables[name];
      // An empty URL would mean whichever server libpq finds by default.
      if (value.empty()) {
        table_.fail("url", fmt::format("uses ${{{}}}, which is not set", name),
                    "export it, or leave url out to have a private server started");
      }
      url.replace(at, end + 1 - at, value);
      at += value.size();
    }
    return url;
  }

  TomlTable table_;
  std::string variable_;
  std::string url_;
  Cluster::Login login_;
  std::optional<Cluster> cluster_;
  std::shared_ptr<Server> users_server_;
};

}  // namespace
}  // namespace postgres

std::unique_ptr<SinkType> read_postgres_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<postgres::PostgresType>(name, table);
}

}  // namespace samesink
