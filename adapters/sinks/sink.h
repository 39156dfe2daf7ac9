#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/base/toml_table.h"
#include "adapters/compare/diff.h"
#include "adapters/compare/snapshot.h"
#include "adapters/os/subprocess.h"
#include "adapters/relay/gate.h"

namespace samesink {

struct Address {
  std::string host;  ///< In lower case, and with no brackets.
  std::uint16_t port = 0;

  auto operator<=>(const Address&) const = default;
};

/// The keys of a `[sinks.NAME]` table that more than one type has.
struct SinkSpec {
  std::string name;
  std::string path;     ///< Relative to the workspace; empty for a sink that has none.
  std::string objects;  ///< "BUCKET/PREFIX", for a table whose `path` is in an aws sink.
  bool keep = false;
  bool compare = true;
  bool atomic = false;             ///< A reader must never find it between two steps' states.
  std::optional<Address> address;  ///< Where the pipeline believes its server to be.
  CompareRules rules;
  std::vector<std::pair<std::string, std::string>> queries;  ///< By name. The harness runs them, with `Sink::query`.
};

/// A server's whole content at one moment. Each sink type adds what it needs to restore it.
struct SinkState {
  virtual ~SinkState() = default;

  /// Equal for two states only if no later run could tell them apart: excluded tables, ignored
  /// columns, sequences, row order and seen idempotency keys all count.
  Digest digest;
  bool restorable = true;  ///< False when only the digest could be taken.
  std::size_t bytes = 0;   ///< Roughly what it costs to hold, in memory or on the server.
};

/// For a sink whose files make sense only together and after recovery, such as a database and its journal.
/// Lets states that differ in bytes, but not in what a later run would find, count as one.
class Recovery {
 public:
  virtual ~Recovery() = default;

  /// As effects name them, whether or not they exist. The main file comes first.
  [[nodiscard]] virtual std::vector<std::string> files() const = 0;

  /// Asked just after an effect on one of `files()`: false only if `digest` cannot have changed, whether the
  /// effect was whole or torn. Must be cheap, and false for nearly all effects of a large transaction.
  [[nodiscard]] virtual bool may_change(const Effect& done) = 0;

  /// `copy` is a writable copy of the main file, with the others beside it under their own names.
  /// Nothing if it cannot be read, in which case the bytes count.
  [[nodiscard]] virtual std::optional<Digest> digest(const std::filesystem::path& copy) const = 0;
};

/// One delivery to a SQL table, as one transaction.
struct TableChanges {
  struct Change {
    Fields fields;
    bool removes = false;  ///< The row with its key.
  };

  std::string table;
  std::vector<Change> rows;
  std::vector<std::string> key;  ///< If there is one, a row replaces that with its key. Otherwise each is added.
  std::string stamp;             ///< If there is one, the column that gets the transaction's time.
  bool stays_open = false;       ///< Until `commit_delivery`, or until somebody has to wait for it.
};

/// One record on its own, for a topic or a webhook.
struct Message {
  std::optional<std::string> key;
  std::string value;
};

/// What the harness gives one instance of a sink.
struct SinkContext {
  std::filesystem::path workspace;  ///< For reading: what lies below it may be a link to the user's own data.
  std::filesystem::path scratch;    ///< An empty folder of its own, outside the workspace.
  Gate* gate = nullptr;             ///< Outlives the sink.
  /// Runs a command in the workspace with the pipeline's environment, free of faults and of the guard.
  std::function<ProgramResult(const Command&)> run;
  /// Where a path in the workspace leads for a run, which may see the workspace elsewhere. Empty for a loop of links.
  std::function<std::filesystem::path(const std::filesystem::path&)> follow;
  /// The same, for a file that the sink itself is about to write, which it may reach in no other way. Throws a
  /// UserError if it leads out of the workspace.
  std::function<std::filesystem::path(const std::filesystem::path&)> writable;
  /// How `run` would start a command. Any thread may call it, once all the sinks are open.
  std::function<SpawnOptions(const Command&)> options_for;
  std::vector<std::string> tables_in_s3;  ///< Every sink's `objects`.
  /// `Sink::copy_objects` of the aws sink, once all the sinks are open.
  std::function<void(const std::string&, const std::filesystem::path&)> copy_objects;
};

/// A store that the pipeline writes. Each instance belongs to one worker, and only that worker's thread
/// calls it. Trouble that the pipeline caused is a value; trouble on our side (a dead server, a full
/// disk, a missing program) is an exception.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Reads committed data only, and leaves the workspace as it is. Call when every run has ended or stands
  /// still. Excluded tables may be left out; `diff` applies `exclude` and `ignore`.
  [[nodiscard]] virtual Snapshot snapshot() = 0;

  /// Runs the user's SQL, read-only, into `rows`. Returns the store's error message if it is refused.
  [[nodiscard]] virtual std::optional<std::string> query(const std::string& sql, Table& rows);

  /// Delivers in `table` mode, all rows or none. Returns false at once if a paused run holds a lock that it
  /// needs. Throws UserError if the table or a column is missing.
  [[nodiscard]] virtual bool append(const std::string& table, const std::vector<Fields>& rows);
  /// The same for a SQL sink, which need not have its own `append`.
  [[nodiscard]] virtual bool change(const TableChanges& changes);
  virtual void commit_delivery() {}

  /// Delivers in `table` mode to a broker. Throws UserError if the topic is missing.
  virtual void publish(const std::string& topic, const std::vector<Message>& messages);
  /// Makes `folder` hold the objects below "BUCKET/PREFIX", each at BUCKET/KEY.
  virtual void copy_objects(const std::string& /*prefix*/, const std::filesystem::path& /*folder*/) {}
  /// Whether a reader would have to wait for a run that is alive, and so would `snapshot`.
  [[nodiscard]] virtual bool blocks_readers() { return false; }

  // Sinks in the workspace. Their files are captured and restored with it.

  /// Sees each effect on a file of this sink just before it happens, and may give it a better label,
  /// mark it as a commit and say what it is to a database. A write's offset and size are known.
  virtual void describe(Effect& /*effect*/) {}
  [[nodiscard]] virtual Recovery* recovery() { return nullptr; }

  // Sinks behind a server.

  /// What the pipeline needs to find the proxy. The same for the sink's whole life.
  [[nodiscard]] virtual Environment environment() const { return {}; }
  /// The proxy's port on 127.0.0.1, or 0.
  [[nodiscard]] virtual std::uint16_t port() const { return 0; }
  /// For a type that `diverts`: the port on 127.0.0.1 that stands in for an address. A datagram is for a name server.
  [[nodiscard]] virtual std::uint16_t divert(const Address& /*address*/, bool /*datagram*/) { return 0; }
  /// Texts that must never be shown, such as passwords.
  [[nodiscard]] virtual std::vector<std::string> secrets() const { return {}; }

  /// Call after every attempt, once its processes are gone and the gate drops all their requests. Closes
  /// their connections, unaccepted ones included, and returns when the server has finished with each.
  virtual void quiesce() {}

  /// The state now, or null for a sink with none outside the workspace. With `mid_run`, a run is paused with
  /// no request in flight, and the state is what would remain if it were killed here; it must come quickly,
  /// and is null if it cannot be told.
  [[nodiscard]] virtual std::shared_ptr<const SinkState> capture(bool /*mid_run*/) { return nullptr; }
  /// Takes a restorable state from this instance's `capture`. No run is alive.
  virtual void restore(const SinkState& /*state*/) {}

  /// From now on the server's clock, as this instance's clients and `append` find it, is `ahead` of the real one.
  /// It may go back, with a restore. False if this server's clock cannot be moved.
  [[nodiscard]] virtual bool set_clock(std::chrono::nanoseconds /*ahead*/) { return true; }

  /// Empties a store that cannot be captured, before `setup`.
  virtual void reset() {}
  /// Removes what has a time to live.
  virtual void evict() {}
  /// Called every few milliseconds while runs move. Throws if the server has ended.
  virtual void require_alive() const {}

  // Brokers.

  /// Whether some consumer has a place in a group.
  [[nodiscard]] virtual bool has_members() const { return false; }
  /// How long until every message that was received and not deleted comes again, if there is any.
  [[nodiscard]] virtual std::optional<std::chrono::nanoseconds> hidden_for() { return std::nullopt; }
  /// Takes the consumers' places away.
  virtual void rebalance() {}
  /// Whether a live client has something under way that shows in no request: a transaction, or a place to find.
  [[nodiscard]] virtual bool has_work_under_way() const { return false; }
};

/// One `[sinks.NAME]` table, and what its instances share, such as a server. Outlives them.
class SinkType {
 public:
  explicit SinkType(SinkSpec spec) : spec_(std::move(spec)) {}
  virtual ~SinkType() = default;

  struct Traits {
    bool server = false;             ///< The pipeline reaches it through a proxy.
    bool sql = false;                ///< Has `query`.
    bool accepts_rows = false;       ///< Has `append`.
    bool shows_uncommitted = false;  ///< Some of its tables may know no transactions.
    bool broker = false;             ///< Has `publish` and `rebalance`.
    bool http = false;               ///< Understands the HTTP rulings.
    bool takes_status = false;       ///< So does this, though it is no `http` sink.
    bool cloud = false;              ///< Has `publish`, for queues and streams, and for objects named by their `key`.
    bool evicts = false;             ///< Has `evict`.
    bool diverts = false;            ///< Takes the connections that the guard would refuse, and the queries for names.
    bool external = false;           ///< Cannot be captured or shared: trials `reset` it and run one at a time.
    bool changes_files = false;      ///< Its server writes in the workspace, unseen.
    bool runs_commands = false;      ///< The user's own command reads it, and so may read any file.
  };

  [[nodiscard]] const SinkSpec& spec() const { return spec_; }
  [[nodiscard]] virtual Traits traits() const = 0;

  /// Whether its sink's own variables must be the only ones of their kind, as credentials must.
  [[nodiscard]] virtual bool replaces_variable(const std::string& /*name*/) const { return false; }

  /// Whether a file, relative to the workspace, is part of the sink: `path`, what is below it, or a sidecar.
  [[nodiscard]] virtual bool owns(const std::string& file) const;

  /// Called once before any `open`, with a folder of its own that others may pass through but not list.
  /// Starts what is shared, or throws a UserError that names the package to install.
  virtual void start(const std::filesystem::path& /*scratch*/) {}

  /// A new, empty instance. Workers call this at the same time.
  [[nodiscard]] virtual std::unique_ptr<Sink> open(const SinkContext& context) = 0;

 private:
  SinkSpec spec_;
};

/// Reads the common keys, after refusing any that is neither common nor in `own_keys`.
/// List "path" (which is then required, and brings "keep"), "queries" and "address" there for types that have them.
[[nodiscard]] SinkSpec read_sink_spec(const std::string& name, const TomlTable& table,
                                      std::vector<std::string> own_keys, bool may_be_in_s3 = false);

/// Puts what a type of sink needs into samesink's cache, and says where. Throws a UserError if it cannot.
[[nodiscard]] std::string fetch_for_sink(const std::string& type);

/// Reads one `[sinks.NAME]` table, of any type. Starts nothing.
[[nodiscard]] std::unique_ptr<SinkType> read_sink(const std::string& name, const TomlTable& table);

}  // namespace samesink
