#include <array>

#include "adapters/os/files.h"
#include "adapters/os/subprocess.h"
#include "adapters/os/temp_dir.h"
#include "adapters/relay/socket.h"
#include "adapters/sinks/clock/server_clock.h"
#include "adapters/sinks/postgres/server.h"

namespace samesink::postgres {
namespace {

constexpr const char* kPort = "5432";  // Only a part of the socket's name.
constexpr int kFirstWithCopyStrategy = 150000;

constexpr std::array kServerSettings = {
    // The proxy is the only way in. The socket's folder is relative because its path may be too long.
    "listen_addresses=", "unix_socket_directories=.",
    // The data need not survive, and a crash must show as a dead server.
    "fsync=off", "synchronous_commit=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0",
    "min_wal_size=8MB", "max_wal_size=32MB", "restart_after_crash=off", "shared_buffers=32MB", "max_connections=200",
    "dynamic_shared_memory_type=mmap", "log_min_messages=fatal", "log_min_error_statement=panic",
    // A jump of the clock may start a checkpoint, which must not dawdle.
    "checkpoint_timeout=1d", "checkpoint_completion_target=0",
    // Each of these would let timing decide the order of rows.
    "autovacuum=off", "synchronize_seqscans=off", "max_parallel_workers_per_gather=0", "jit=off",
    // The first of two waiters has made its one check before the proxy reports it as waiting, so the victim of a
    // deadlock is always the run that closes the cycle.
    "deadlock_timeout=1ms"};

class PrivateServer final : public Server {
 public:
  explicit PrivateServer(const Cluster& cluster) : folder_(cluster.scratch(), "postgres") {
    launch(cluster.copy_to(folder_.path()));
    socket_folder_.emplace(folder_.path() / "data");
    const bool takes_usual_name = cluster.login().database == "postgres";
    set_login({{"host", socket_folder_->path()},
               {"port", kPort},
               {"user", cluster.login().user},
               {"password", cluster.login().password},
               {"dbname", takes_usual_name ? "template1" : "postgres"}});
    Connection connection(login());
    if (takes_usual_name) {
      connection.run("DROP DATABASE postgres");
    }
    set_chosen_database(cluster.login().database);
    if (std::stoi(connection.value("SHOW server_version_num")) >= kFirstWithCopyStrategy) {
      set_copy_strategy("STRATEGY FILE_COPY");
    }
    clock_.calibrate([&] { return std::stoll(connection.value("SELECT extract(epoch FROM now())::bigint")); });
  }

  std::filesystem::path settings_file() const override { return folder_.path() / "data/postgresql.auto.conf"; }
  bool set_clock(std::chrono::nanoseconds ahead) override { return clock_.set(ahead); }

 private:
  void launch(SpawnOptions options) {
    const UniqueFd log = memory_file();
    options.argv.insert(options.argv.end(), {"-p", kPort});
    for (const char* setting : kServerSettings) {
      options.argv.insert(options.argv.end(), {"-c", setting});
    }
    options.errors = log.get();
    // An immediate shutdown, which unlike SIGKILL also ends busy backends and frees shared memory.
    options.stop_signal = SIGQUIT;
    clock_.install(options);
    process_.emplace(options);
    await_server(*process_, "PostgreSQL", log.get(), [&] {
      return try_read_file(folder_.path() / "data/postmaster.pid").value_or("").find("\nready") != std::string::npos;
    });
  }

  TempDir folder_;
  ServerClock clock_;
  std::optional<FolderAlias> socket_folder_;
  std::optional<Subprocess> process_;
};

}  // namespace

std::unique_ptr<Server> start_private_server(const Cluster& cluster) {
  return std::make_unique<PrivateServer>(cluster);
}

}  // namespace samesink::postgres
