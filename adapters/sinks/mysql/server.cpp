#include "adapters/sinks/mysql/server.h"

#include <fmt/core.h>
#include <unistd.h>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"

namespace samesink::mysql {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnUser = "samesink_admin";

fs::path find_mariadb(const std::string& name) {
  const auto program = find_program(name, current_environment()["PATH"] + ":/usr/sbin:/usr/libexec");
  if (!program) {
    throw UserError(fmt::format("a mysql sink needs the program {}, which is not on PATH", name),
                    "install the package \"mariadb-server\"");
  }
  return fs::absolute(*program);
}

/// Small, and with nothing that must survive a crash.
std::vector<std::string> command_line(const fs::path& program, const fs::path& folder) {
  std::vector<std::string> argv = {program,
                                   "--no-defaults",
                                   "--datadir=" + (folder / "data").string(),
                                   "--tmpdir=" + folder.string(),
                                   "--innodb-log-file-size=4M",
                                   "--innodb-buffer-pool-size=32M",
                                   "--innodb-flush-log-at-trx-commit=0",
                                   "--innodb-use-native-aio=0",
                                   "--key-buffer-size=1M",
                                   "--aria-pagecache-buffer-size=8M"};
  if (::geteuid() == 0) {
    argv.emplace_back("--user=root");
  }
  return argv;
}

}  // namespace

Template make_template(const fs::path& scratch) {
  Template made{find_mariadb("mariadbd"), scratch / "data"};
  SpawnOptions options{.argv = command_line(find_mariadb("mariadb-install-db"), scratch), .directory = scratch};
  options.argv.insert(options.argv.end(),
                      {"--skip-test-db", "--skip-name-resolve", "--auth-root-authentication-method=normal"});
  if (const ProgramResult result = run_program(options); result.exit_code != 0) {
    throw UserError("mariadb-install-db has failed", "it printed:\n" + last_lines(result.output + result.errors));
  }
  return made;
}

Server::Server(const Template& original, const Login& login, const fs::path& scratch)
    : folder_(scratch, "mysql"), alias_(folder_.path()), log_(memory_file()) {
  fs::copy(original.data, folder_.path() / "data", fs::copy_options::recursive);
  launch(original.program);
  create_users(login);
  clock_.calibrate([&] { return std::stoll(connect().run("SELECT UNIX_TIMESTAMP()").rows.at(0).at(0).text); });
}

std::string Server::socket() const { return alias_.path() + "/data/socket"; }

void Server::launch(const fs::path& program) {
  SpawnOptions options{.argv = command_line(program, folder_.path()),
                       .directory = folder_.path(),
                       .output = log_.get(),
                       .errors = log_.get()};
  options.argv.insert(options.argv.end(),
                      {"--skip-networking", "--socket=socket", "--skip-ssl", "--character-set-server=utf8mb4",
                       "--default-time-zone=+00:00", "--max-allowed-packet=1G", "--wait-timeout=31536000",
                       "--innodb-file-per-table=0", "--innodb-stats-persistent=0"});
  clock_.install(options);
  process_.emplace(options);
  await_server(*process_, "MariaDB", log_.get(), [&] { return can_connect([&] { return dial(); }); });
}

void Server::create_users(const Login& login) const {
  Connection root(socket(), "root", "");
  root.run(
      fmt::format("GRANT ALL ON *.* TO {}@localhost IDENTIFIED BY '{}' WITH GRANT OPTION", kOwnUser, own_password_));
  Connection own = connect();
  own.run("DROP USER root@localhost");
  own.run("CREATE DATABASE " + quoted_name(login.database));
  own.run(fmt::format("GRANT ALL ON {}.* TO {}@localhost IDENTIFIED BY {}", quoted_name(login.database),
                      quoted_name(login.user), own.literal(Value::of_text(login.password))));
}

Connection Server::connect() const { return {socket(), kOwnUser, own_password_}; }

void Server::require_alive() const {
  if (process_.value().wait_for({})) {
    throw UserError("the MariaDB server has ended", "it printed:\n" + last_lines_in(log_.get()));
  }
}

}  // namespace samesink::mysql
