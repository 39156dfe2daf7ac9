#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <pwd.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstring>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/log.h"
#include "adapters/os/subprocess.h"
#include "adapters/os/temp_dir.h"
#include "adapters/relay/socket.h"
#include "adapters/sinks/postgres/server.h"

namespace samesink::postgres {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUser = "samesink";
constexpr const char* kPort = "5432";  // Only a part of the socket's name.
constexpr int kFirstWithCopyStrategy = 150000;

constexpr std::array kServerSettings = {
    // The proxy is the only way in. The socket's folder is relative because its path may be too long.
    "listen_addresses=", "unix_socket_directories=.",
    // The data need not survive, and a crash must show as a dead server.
    "fsync=off", "synchronous_commit=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0",
    "min_wal_size=8MB", "max_wal_size=64MB", "restart_after_crash=off", "shared_buffers=32MB", "max_connections=500",
    "dynamic_shared_memory_type=mmap", "log_min_messages=fatal", "log_min_error_statement=panic",
    // Each of these would let timing decide the order of rows.
    "autovacuum=off", "synchronize_seqscans=off", "max_parallel_workers_per_gather=0", "jit=off",
    // The first of two waiters has made its one check before the proxy reports it as waiting, so the victim of a
    // deadlock is always the run that closes the cycle.
    "deadlock_timeout=1ms"};

/// Newest version first.
std::vector<fs::path> usual_folders() {
  std::vector<fs::path> folders;
  for (const char* pattern : {"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin"}) {
    glob_t found{};
    ::glob(pattern, 0, nullptr, &found);
    folders.insert(folders.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
  }
  std::ranges::sort(folders,
                    [](const fs::path& a, const fs::path& b) { return ::strverscmp(a.c_str(), b.c_str()) > 0; });
  return folders;
}

fs::path find_programs() {
  const std::string path = current_environment()["PATH"];
  std::vector<fs::path> folders;
  if (find_program("pg_config", path)) {
    folders.emplace_back(trim(run_program({.argv = {"pg_config", "--bindir"}}).output));
  }
  if (const std::optional<fs::path> initdb = find_program("initdb", path)) {
    folders.push_back(fs::canonical(*initdb).parent_path());
  }
  std::ranges::copy(usual_folders(), std::back_inserter(folders));
  for (const fs::path& folder : folders) {
    if (find_program("initdb", folder) && find_program("postgres", folder)) {
      return folder;
    }
  }
  throw UserError("a postgres sink needs the PostgreSQL server programs, and initdb was not found",
                  "install the package \"postgresql\", or give the sink the url of a running server");
}

/// The server refuses to run as root.
void drop_root(SpawnOptions& options, const fs::path& folder) {
  passwd entry{};
  passwd* nobody = nullptr;
  std::array<char, 4096> strings{};
  ::getpwnam_r("nobody", &entry, strings.data(), strings.size(), &nobody);
  if (nobody == nullptr) {
    throw UserError("PostgreSQL refuses to run as root, and there is no user \"nobody\"",
                    "run samesink as an ordinary user");
  }
  if (::chown(folder.c_str(), nobody->pw_uid, nobody->pw_gid) != 0) {
    throw_errno("cannot hand the PostgreSQL server its folder");
  }
  options.changes_identity = true;
  // Bare system calls: the C library's would try to reach threads that the child does not have.
  options.before_exec = [user = nobody->pw_uid, group = nobody->pw_gid] {
    const bool dropped = ::syscall(SYS_setgroups, 0, nullptr) == 0 && ::syscall(SYS_setgid, group) == 0 &&
                         ::syscall(SYS_setuid, user) == 0;
    return dropped ? 0 : errno;
  };
}

const char* plainest_locale() {
  const locale_t unicode = ::newlocale(LC_ALL_MASK, "C.UTF-8", nullptr);
  if (unicode == nullptr) {
    return "C";
  }
  ::freelocale(unicode);
  return "C.UTF-8";
}

class PrivateServer final : public Server {
 public:
  explicit PrivateServer(const fs::path& scratch) : programs_(find_programs()), folder_(scratch, "postgres") {
    SpawnOptions options{.environment = {{"PATH", "/usr/bin:/bin"}, {"TZ", "UTC"}}, .directory = folder_.path()};
    if (::geteuid() == 0) {
      drop_root(options, folder_.path());
    }
    const std::string password = random_digits() + random_digits();
    create_cluster(options, password);
    socket_folder_.emplace(folder_.path() / "data");
    set_login({{"host", socket_folder_->path()},
               {"port", kPort},
               {"user", kUser},
               {"password", password},
               {"dbname", "postgres"}});
    launch(options);
    if (std::stoi(Connection(login()).value("SHOW server_version_num")) >= kFirstWithCopyStrategy) {
      set_copy_strategy("STRATEGY FILE_COPY");
    }
    log::info("started a private PostgreSQL server from {}", programs_.string());
  }

 private:
  void create_cluster(SpawnOptions options, const std::string& password) {
    const fs::path password_file = folder_.path() / "password";
    write_file(password_file, password);
    fs::permissions(password_file, fs::perms::others_read, fs::perm_options::add);  // The folder is closed to others.
    options.argv = {programs_ / "initdb",
                    "--pgdata=data",
                    "--no-sync",
                    "--wal-segsize=1",
                    "--auth=scram-sha-256",
                    "--pwfile=password",
                    "--encoding=UTF8",
                    "--locale",
                    plainest_locale(),
                    "--username",
                    kUser};
    // It then lets its backend finish, whose shared memory would outlive a kill.
    options.stop_signal = SIGTERM;
    const ProgramResult result = run_program(options);
    fs::remove(password_file);
    if (result.exit_code != 0) {
      throw std::runtime_error(fmt::format("initdb failed: {}", trim(result.errors)));
    }
  }

  void launch(SpawnOptions options) {
    const UniqueFd log = memory_file();
    options.argv = {programs_ / "postgres", "-D", "data", "-p", kPort};
    for (const char* setting : kServerSettings) {
      options.argv.insert(options.argv.end(), {"-c", setting});
    }
    options.errors = log.get();
    // An immediate shutdown, which unlike SIGKILL also ends busy backends and frees shared memory.
    options.stop_signal = SIGQUIT;
    process_.emplace(options);
    await_server(*process_, "PostgreSQL", log.get(), [&] {
      return try_read_file(folder_.path() / "data/postmaster.pid").value_or("").find("\nready") != std::string::npos;
    });
  }

  fs::path programs_;
  TempDir folder_;
  std::optional<FolderAlias> socket_folder_;
  std::optional<Subprocess> process_;
};

}  // namespace

std::unique_ptr<Server> start_private_server(const fs::path& scratch) {
  return std::make_unique<PrivateServer>(scratch);
}

}  // namespace samesink::postgres
