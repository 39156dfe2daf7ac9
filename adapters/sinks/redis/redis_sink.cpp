#include <fmt/core.h>

#include <algorithm>

#include "adapters/relay/relay.h"
#include "adapters/relay/variable.h"
#include "adapters/sinks/redis/client.h"
#include "adapters/sinks/redis/fingerprint.h"
#include "adapters/sinks/redis/keyspace.h"
#include "adapters/sinks/redis/protocol.h"
#include "adapters/sinks/redis/rows.h"
#include "adapters/sinks/redis/server.h"
#include "adapters/sinks/sink.h"

namespace samesink {
namespace redis {
namespace {

using Configuration = std::map<std::string, std::string>;

struct State final : SinkState {
  Configuration configured;  ///< What differs from the server's start.
  std::vector<Key> keys;
  Reply functions;  ///< From FUNCTION DUMP; an error before Redis 7.
};

Configuration read_configuration(Client& client) {
  Configuration all;
  const Reply pairs = client.call({"CONFIG", "GET", "*"});
  for (std::size_t i = 0; i + 1 < pairs.items.size(); i += 2) {
    all.emplace(pairs.items[i].text, pairs.items[i + 1].text);
  }
  return all;
}

bool is_blocked(const std::string& client_list, const std::string& id) {
  const std::size_t line = ("\n" + client_list).find(fmt::format("\nid={} ", id));
  const std::size_t flags = client_list.find(" flags=", line);
  return flags != std::string::npos && client_list.find('b', flags) < client_list.find(' ', flags + 1);
}

class RedisSink final : public Sink {
 public:
  RedisSink(std::string name, std::string variable, const std::filesystem::path& program, const SinkContext& context)
      : name_(std::move(name)),
        variable_(std::move(variable)),
        server_(program, context.scratch),
        client_(server_.dial()),
        listener_(*context.gate, [this](Caller& caller) { serve(caller); }) {}

  Snapshot snapshot() override {
    Snapshot snapshot = snapshot_of(read_keys(client()));
    snapshot.warnings = listener_.warnings();
    return snapshot;
  }

  bool append(const std::string& table, const std::vector<Fields>& rows) override {
    client().call({"SELECT", "0"});
    if (const std::string type = client_.call({"TYPE", table}).text; type != "stream" && type != "none") {
      throw UserError(fmt::format("cannot deliver into {}.{}: that key is a {}, not a stream", name_, table, type));
    }
    std::vector<Words> commands = {{"MULTI"}};
    for (const Fields& fields : rows) {
      Words entry;
      for (const auto& [field, value] : fields) {
        if (value.kind != Value::Kind::kAbsent) {
          entry.insert(entry.end(), {field, value.text});
        }
      }
      if (entry.empty()) {
        throw UserError(fmt::format("cannot deliver into {}.{}: a record has no fields", name_, table));
      }
      entry.insert(entry.begin(), {"XADD", table, "*"});
      commands.push_back(std::move(entry));
    }
    commands.push_back({"EXEC"});
    const std::vector<Reply> added = client_.call_all(commands).back().items;
    if (const auto refused = std::ranges::find(added, Reply::Kind::kError, &Reply::kind); refused != added.end()) {
      throw UserError(fmt::format("cannot deliver into {}.{}: {}", name_, table, refused->text));
    }
    return true;
  }

  Environment environment() const override { return {{variable_, fmt::format("redis://127.0.0.1:{}/0", port())}}; }
  std::uint16_t port() const override { return listener_.port(); }

  void quiesce() override {
    listener_.close_connections();
    client_.call({"PING"});
  }

  std::shared_ptr<const SinkState> capture(bool /*mid_run*/) override {
    auto state = std::make_shared<State>();
    state->keys = read_keys(client());
    state->functions = client_.attempt({"FUNCTION", "DUMP"});
    state->configured = configured();
    Hasher hasher;
    hasher.add(fingerprint(client_, state->keys, {started_, server_.clock().now()})).add(state->functions.text);
    state->bytes = sizeof(State) + state->functions.text.size();
    for (const auto& [name, value] : state->configured) {
      hasher.add(name).add(value);
      state->bytes += name.size() + value.size();
    }
    state->digest = hasher.digest();
    for (Key& key : state->keys) {
      state->bytes += key.shrink();
    }
    return state;
  }

  void restore(const SinkState& captured) override {
    const auto& state = dynamic_cast<const State&>(captured);
    // Under the defaults, since a limit on memory could refuse the keys.
    for (const auto& setting : configured()) {
      client_.call({"CONFIG", "SET", setting.first, defaults_.at(setting.first)});
    }
    write_keys(client(), state.keys);
    if (state.functions.kind != Reply::Kind::kError) {
      client_.call({"FUNCTION", "RESTORE", state.functions.text, "FLUSH"});
    }
    for (const auto& [name, value] : state.configured) {
      client_.call({"CONFIG", "SET", name, value});
    }
  }

  bool set_clock(std::chrono::nanoseconds ahead) override { return server_.clock().set(ahead); }

  void evict() override {
    std::vector<Words> commands;
    for (const Key& key : read_keys(client())) {
      if (key.milliseconds_left > 0) {
        commands.insert(commands.end(), {{"SELECT", key.database}, {"DEL", key.name}});
      }
      for (const auto& expiring : key.field_milliseconds_left) {
        commands.insert(commands.end(), {{"SELECT", key.database}, {"HDEL", key.name, expiring.first}});
      }
    }
    client_.call_all(commands);
  }

 private:
  Client& client() {
    listener_.rethrow_failure();
    return client_;
  }

  Configuration configured() {
    Configuration changed = read_configuration(client());
    std::erase_if(changed, [&](const auto& setting) { return defaults_.at(setting.first) == setting.second; });
    return changed;
  }

  void serve(Caller& caller) const {
    UniqueFd socket = server_.dial();
    const std::string id = Client(socket).call({"CLIENT", "ID"}).text;
    // Only a script can keep the server from noticing that a connection has closed.
    Backend backend{.wire = Wire(std::move(socket)),
                    .is_waiting = [&] { return is_blocked(Client(server_.dial()).call({"CLIENT", "LIST"}).text, id); },
                    .abort = [&] { static_cast<void>(Client(server_.dial()).attempt({"SCRIPT", "KILL"})); }};
    Protocol protocol({name_, {}});
    relay(caller, backend, protocol);
  }

  std::string name_;
  std::string variable_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  Server server_;
  Client client_;
  Configuration defaults_ = read_configuration(client_);
  Listener listener_;
};

class RedisType final : public SinkType {
 public:
  RedisType(const std::string& name, const TomlTable& table)
      : SinkType(read_sink_spec(name, table, {"env", "address"})), variable_(read_url_variable(table, "REDIS_URL")) {}

  Traits traits() const override { return {.server = true, .accepts_rows = true, .evicts = true}; }

  void start(const std::filesystem::path& /*scratch*/) override { program_ = find_server_program(); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<RedisSink>(spec().name, variable_, program_, context);
  }

 private:
  std::string variable_;
  std::filesystem::path program_;
};

}  // namespace
}  // namespace redis

std::unique_ptr<SinkType> read_redis_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<redis::RedisType>(name, table);
}

}  // namespace samesink
