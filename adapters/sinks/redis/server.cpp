#include "adapters/sinks/redis/server.h"

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "adapters/sinks/redis/client.h"

namespace samesink::redis {

namespace fs = std::filesystem;

constexpr const char* kSocketName = "redis.sock";

fs::path find_server_program() {
  for (const char* name : {"redis-server", "valkey-server"}) {
    if (const std::optional<fs::path> program = find_program(name, current_environment()["PATH"])) {
      return fs::absolute(*program);
    }
  }
  throw UserError("a redis sink needs the program redis-server, which is not on PATH",
                  "install the package \"redis-server\"");
}

Server::Server(const fs::path& program, const fs::path& scratch) : folder_(scratch, "redis"), alias_(folder_.path()) {
  const UniqueFd log = memory_file();
  SpawnOptions options{
      .argv = {program, "--port", "0", "--unixsocket", kSocketName, "--save", "", "--loglevel", "warning"},
      .directory = folder_.path(),
      .output = log.get(),
      .errors = log.get()};
  clock_.install(options);
  process_.emplace(options);
  await_server(*process_, "Redis", log.get(), [&] { return can_connect([&] { return dial(); }); });
  clock_.calibrate([&] { return std::stoll(Client(dial()).call({"TIME"}).items.at(0).text); });
}

UniqueFd Server::dial() const { return connect_unix(alias_.path() + "/" + kSocketName); }

}  // namespace samesink::redis
