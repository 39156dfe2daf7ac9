#include "adapters/sinks/postgres/cluster.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <clocale>
#include <cstring>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/log.h"
#include "adapters/os/subprocess.h"
#include "adapters/relay/variable.h"
#include "adapters/sinks/postgres/account.h"

namespace samesink::postgres {
namespace {

namespace fs = std::filesystem;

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

const char* plainest_locale() {
  const locale_t unicode = ::newlocale(LC_ALL_MASK, "C.UTF-8", nullptr);
  if (unicode == nullptr) {
    return "C";
  }
  ::freelocale(unicode);
  return "C.UTF-8";
}

}  // namespace

Cluster::Cluster(const fs::path& scratch, Login login)
    : scratch_(scratch), programs_(find_programs()), folder_(scratch, "cluster"), login_(std::move(login)) {
  login_.user = login_.user.empty() ? "samesink" : login_.user;
  login_.password = login_.password.empty() ? random_password() : login_.password;
  const fs::path password_file = folder_.path() / "password";
  write_file(password_file, login_.password);
  SpawnOptions options = as_servers_user(folder_.path());
  options.argv = {programs_ / "initdb",   "--pgdata=data",     "--no-sync",       "--wal-segsize=1",
                  "--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--locale",
                  plainest_locale(),      "--username",        login_.user};
  // It then lets its backend finish, whose shared memory would outlive a kill.
  options.stop_signal = SIGTERM;
  const ProgramResult result = run_program(options);
  fs::remove(password_file);
  if (result.exit_code != 0) {
    throw std::runtime_error(fmt::format("initdb failed: {}", trim(result.errors)));
  }
  log::info("private PostgreSQL servers come from {}", programs_.string());
}

SpawnOptions Cluster::copy_to(const fs::path& folder) const {
  fs::copy(folder_.path() / "data", folder / "data", fs::copy_options::recursive);
  SpawnOptions options = as_servers_user(folder);
  options.argv = {programs_ / "postgres", "-D", "data"};
  return options;
}

}  // namespace samesink::postgres
