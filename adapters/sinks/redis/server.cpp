#include "adapters/sinks/redis/server.h"

#include <fmt/core.h>

#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "scenarios/error.h"
#include "scenarios/text.h"

namespace samesink::redis {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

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
  process_.emplace(
      SpawnOptions{.argv = {program, "--port", "0", "--unixsocket", kSocketName, "--save", "", "--loglevel", "warning"},
                   .directory = folder_.path(),
                   .output = log.get(),
                   .errors = log.get()});
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (true) {
    try {
      static_cast<void>(dial());
      return;
    } catch (const std::system_error&) {
      throw_if_interrupted();
      if (process_->wait_for(1ms) || std::chrono::steady_clock::now() > deadline) {
        throw std::runtime_error(
            fmt::format("the Redis server did not start: {}", trim(read_at(log.get(), 0, size_of(log.get())))));
      }
    }
  }
}

UniqueFd Server::dial() const { return connect_unix(alias_.path() + "/" + kSocketName); }

}  // namespace samesink::redis
