#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <thread>

#include "adapters/base/text.h"
#include "adapters/relay/relay.h"
#include "adapters/relay/variable.h"
#include "adapters/sinks/mysql/delivery.h"
#include "adapters/sinks/mysql/protocol.h"
#include "adapters/sinks/mysql/server.h"
#include "adapters/sinks/mysql/tables.h"

namespace samesink {
namespace mysql {
namespace {

struct Dumped final : SinkState {
  std::vector<std::string> statements;
};

Login read_login(const TomlTable& table) {
  const auto read = [&](const std::string& key, const std::string& usual) {
    const std::string text = table.has(key) ? table.required_string(key) : usual;
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
    if (!std::ranges::all_of(text, is_plain) || any_glob_matches({"mysql", "sys"}, text)) {
      table.fail(key, "must be a name of letters, digits, _ and -, and not one of the server's own");
    }
    return text;
  };
  return {read("database", "samesink"), read("user", "samesink"),
          table.has("password") ? read_password(table) : random_password()};
}

/// The state of a session, or nothing once the server has let go of it.
std::optional<std::string> state_of(Connection& connection, std::uint32_t session) {
  const Rows found =
      connection.run(fmt::format("SELECT state FROM information_schema.processlist WHERE id = {}", session));
  return found.rows.empty() ? std::nullopt : std::optional(found.rows[0][0].text);
}

/// InnoDB's own tables would tell of row locks too, but are never renewed while they are being polled.
bool waits_for_row(Connection& connection, std::uint32_t session) {
  const std::string status = connection.run("SHOW ENGINE INNODB STATUS").rows.at(0).at(2).text;
  const std::size_t own = status.find(fmt::format(" thread id {},", session), status.find("\nTRANSACTIONS\n"));
  return own != std::string::npos && status.find("\nLOCK WAIT", status.rfind("---TRANSACTION", own)) < own;
}

/// They outlive their connections, and keep their locks.
std::vector<Row> prepared_transactions(Connection& connection) {
  return connection.run("XA RECOVER FORMAT = 'SQL'").rows;
}

class MysqlSink final : public Sink {
 public:
  MysqlSink(const std::string& name, std::string variable, const Login& login, const Template& original,
            const SinkContext& context)
      : label_{name, {login.password}},
        variable_(std::move(variable)),
        login_(login),
        server_(original, login, context.scratch),
        own_(connect()),
        listener_(*context.gate, [this](Caller& caller) { serve(caller); }) {}

  Snapshot snapshot() override {
    listener_.rethrow_failure();
    try {
      return read_tables(own_);
    } catch (const Refusal& refusal) {
      return {.unreadable = {{"", refusal.what()}}};
    }
  }

  bool blocks_readers() override {
    try {
      std::ignore = read_tables(own_);
      return false;
    } catch (const Refusal& refusal) {
      return refusal.is_busy();
    }
  }

  std::optional<std::string> query(const std::string& sql, Table& rows) override {
    Connection reader = connect();
    reader.run("SET SESSION TRANSACTION READ ONLY");
    try {
      const Rows found = reader.run(sql);
      std::ranges::for_each(found.columns, [&](const std::string& column) { rows.new_column(column); });
      std::ranges::for_each(found.rows, [&](const Row& row) { rows.add(row); });
      return std::nullopt;
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
  }

  bool change(const TableChanges& changes) override {
    const std::scoped_lock lock(delivering_);
    if (changes.stays_open && !open_delivery_) {
      open_delivery_.emplace(connect()).run("BEGIN");
    }
    if (changes.stays_open) {
      // A lock that is not granted undoes only the statement that waited for it.
      Connection& open = open_delivery_.value();
      open.run("SAVEPOINT changes");
      const bool is_done = try_changes(open, changes);
      open.run(is_done ? "RELEASE SAVEPOINT changes" : "ROLLBACK TO changes");
      return is_done;
    }
    own_.run("BEGIN");
    const bool is_done = try_changes(own_, changes);
    own_.run(is_done ? "COMMIT" : "ROLLBACK");
    if (!is_done && open_delivery_) {
      // The table makes its writers take turns.
      commit_delivery();
      return change(changes);
    }
    return is_done;
  }

  void commit_delivery() override { end_delivery("COMMIT"); }

  [[nodiscard]] Environment environment() const override {
    return {{variable_, fmt::format("mysql://{}:{}@127.0.0.1:{}/{}", login_.user, percent_encoded(login_.password),
                                    port(), login_.database)},
            {"MYSQL_HOST", "127.0.0.1"},
            {"MYSQL_TCP_PORT", std::to_string(port())},
            {"MYSQL_USER", login_.user},
            {"MYSQL_PWD", login_.password},
            {"MYSQL_DATABASE", login_.database}};
  }
  [[nodiscard]] std::uint16_t port() const override { return listener_.port(); }
  [[nodiscard]] std::vector<std::string> secrets() const override { return {login_.password}; }

  void quiesce() override { listener_.close_connections(); }
  void require_alive() const override { server_.require_alive(); }
  bool set_clock(std::chrono::nanoseconds ahead) override { return server_.clock().set(ahead); }

  std::shared_ptr<const SinkState> capture(bool /*mid_run*/) override {
    if (const std::scoped_lock lock(delivering_); open_delivery_) {
      return nullptr;
    }
    std::optional<std::vector<std::string>> statements;
    try {
      statements = prepared_transactions(own_).empty() ? dump(own_) : std::nullopt;
    } catch (const Refusal&) {
      // A run holds a table's lock.
      return nullptr;
    }
    if (!statements) {
      return nullptr;
    }
    auto state = std::make_shared<Dumped>();
    state->statements = std::move(*statements);
    for (const std::string& statement : state->statements) {
      state->digest = Hasher().add(state->digest).add(statement).digest();
      state->bytes += statement.size();
    }
    return state;
  }

  void restore(const SinkState& state) override {
    end_delivery("ROLLBACK");
    for (const Row& prepared : prepared_transactions(own_)) {
      own_.run("XA ROLLBACK " + prepared.at(3).text);
    }
    // The server's own threads may have a table in hand for a moment.
    own_.run("SET lock_wait_timeout = 60, innodb_lock_wait_timeout = 60");
    own_.run("CREATE OR REPLACE DATABASE " + quoted_name(login_.database));
    own_.run("USE " + quoted_name(login_.database));
    load(own_, dynamic_cast<const Dumped&>(state).statements);
    own_.run("SET lock_wait_timeout = 0, innodb_lock_wait_timeout = 0");
  }

 private:
  [[nodiscard]] Connection connect() const {
    Connection connection = server_.connect();
    connection.run("USE " + quoted_name(login_.database));
    return connection;
  }

  bool try_changes(Connection& connection, const TableChanges& changes) const {
    try {
      write_changes(connection, changes);
      return true;
    } catch (const Refusal& refusal) {
      if (!refusal.is_busy()) {
        throw UserError(fmt::format("cannot deliver into {}.{}: {}", label_.sink, changes.table, refusal.what()));
      }
      return false;
    }
  }

  void end_delivery(const char* how) {
    const std::scoped_lock lock(delivering_);
    if (std::optional<Connection> open = std::exchange(open_delivery_, std::nullopt)) {
      open->run(how);
    }
  }

  bool is_waiting(Connection& watcher, std::uint32_t session) {
    const std::string state = state_of(watcher, session).value_or("");
    const bool is_locked_out = glob_matches("Waiting for * lock", state) || waits_for_row(watcher, session);
    if (const std::scoped_lock lock(delivering_); is_locked_out && open_delivery_) {
      // A real writer would not keep anybody waiting for ever.
      commit_delivery();
      return false;
    }
    return is_locked_out || state == "User lock" || state == "User sleep";
  }

  void serve(Caller& caller) {
    Connection watcher = server_.connect();
    std::optional<Greeting> greeting;
    Backend backend{.wire = Wire(server_.dial()),
                    .is_waiting = [&] { return is_waiting(watcher, greeting.value().session); },
                    .abort =
                        [&] {
                          watcher.run(fmt::format(
                              "BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; KILL {}; END",
                              greeting.value().session));
                        }};
    while (!(greeting = take_greeting(backend.wire.received()))) {
      if (backend.wire.ended() || !Wire::await({&backend.wire}, caller.stop)) {
        return;
      }
    }
    backend.wire.consume(greeting->bytes.size());
    caller.wire.send(greeting->bytes);
    Protocol protocol(label_);
    relay(caller, backend, protocol);
    // The server closes its end before it has rolled back.
    while (state_of(watcher, greeting->session)) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }

  Labeller label_;
  std::string variable_;
  const Login& login_;
  Server server_;
  Connection own_;
  std::recursive_mutex delivering_;
  std::optional<Connection> open_delivery_;
  Listener listener_;
};

class MysqlType final : public SinkType {
 public:
  MysqlType(const std::string& name, const TomlTable& table)
      : SinkType(read_sink_spec(name, table, {"env", "queries", "address", "database", "user", "password"})),
        variable_(read_url_variable(table, "DATABASE_URL")),
        login_(read_login(table)) {}

  [[nodiscard]] Traits traits() const override {
    return {.server = true, .sql = true, .accepts_rows = true, .shows_uncommitted = true};
  }
  [[nodiscard]] bool replaces_variable(const std::string& name) const override { return name.starts_with("MYSQL_"); }

  void start(const std::filesystem::path& scratch) override { template_ = make_template(scratch); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<MysqlSink>(spec().name, variable_, login_, template_, context);
  }

 private:
  std::string variable_;
  Login login_;
  Template template_;
};

}  // namespace
}  // namespace mysql

std::unique_ptr<SinkType> read_mysql_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<mysql::MysqlType>(name, table);
}

}  // namespace samesink
