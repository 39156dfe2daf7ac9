// Each command has a few fork servers, and a run never gets the one that served either of the two runs before it. So
// what a real start draws anew, and a fork inherits, still differs between an attempt and its retry: the hash seed, and
// any name, pid or time that a library took when it was imported.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <sstream>

#include "adapters/os/files.h"
#include "adapters/os/log.h"
#include "harness/machine/launchers/fork_server.h"
#include "harness/machine/launchers/registry.h"
#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

constexpr std::size_t kMostPools = 6;
constexpr int kMostLoads = 6;
// After so many forks, and each time that number has doubled, a server is replaced by one with new draws.
constexpr std::size_t kFirstRenewal = 32;

/// Far from the pipeline's time, on either side in turn, so that a run that uses the time of an import goes wrong
/// plainly and not by a few seconds.
std::chrono::nanoseconds clock_of_server(std::size_t number) {
  using namespace std::chrono_literals;
  const auto distance = std::chrono::days(400) + (25h + 1min + 1s) * static_cast<long>(number);
  return number % 2 == 0 ? distance : -distance;
}

/// The interpreter or the C library reads these before any import.
bool is_read_at_start(const std::string& name) {
  return std::ranges::any_of(std::array{"PYTHON", "LD_", "LC_", "LANG", "TZ", "MALLOC_", "GLIBC_"},
                             [&](const char* prefix) { return name.starts_with(prefix); }) ||
         name == "PATH" || name == "HOME";
}

/// What a process passes on to its children, other than descriptors and variables.
std::string inheritance_of(pid_t process, bool has_own_mounts) {
  const std::string folder = fmt::format("/proc/{}/", process);
  std::string all = try_read_file(folder + "limits").value_or("");
  for (const char* link : {"root", "ns/net", "ns/pid", has_own_mounts ? "root" : "ns/mnt"}) {
    all += read_link(folder + link).value_or("");
  }
  std::istringstream lines(try_read_file(folder + "status").value_or(""));
  for (std::string line; std::getline(lines, line);) {
    const std::string name = line.substr(0, line.find(':'));
    if (name == "Umask" || name == "Uid" || name == "Gid" || name == "Cpus_allowed") {
      all += line;
    }
    // Ours start with none blocked or ignored. A shell ignores these two in the background, and nothing sends them.
    constexpr std::uint64_t kCounted = 0x7FFFFFFFU & ~(1U << (SIGINT - 1U)) & ~(1U << (SIGQUIT - 1U));
    if ((name == "SigBlk" || name == "SigIgn") && process != ::getpid() &&
        (std::stoull(line.substr(name.size() + 1), nullptr, 16) & kCounted) != 0) {
      all += line;
    }
  }
  return all;
}

class CPython : public Launcher {
 public:
  explicit CPython(const LauncherContext& context)
      : context_(context), layout_(context.paths.layout()), inheritance_(inheritance_of(::getpid(), layout_.mounted)) {}

  [[nodiscard]] bool knows(const std::string& program) const override {
    const std::string name = program.substr(program.rfind('/') + 1);
    return name == "python" || name == "python3" || glob_matches("python3.[0-9]*", name);
  }

  [[nodiscard]] Listener learn(pid_t thread) override {
    const std::optional<PythonStart> start = PythonStart::of(Tracee{thread});
    return start ? context_.python.watch(*start, layout_) : nullptr;
  }

  [[nodiscard]] std::optional<pid_t> start(pid_t thread, int variant) override {
    const std::optional<PythonStart> start = PythonStart::of(Tracee{thread});
    const std::string key = start ? PythonCommands::key_of(*start, layout_) : "";
    if (!start || (pools_.size() == kMostPools && !pools_.contains(key))) {
      return std::nullopt;
    }
    if (inheritance_of(thread, layout_.mounted) != inheritance_) {
      news_.obstacle = "Python is started with its own limits, umask, user, signals or namespaces";
      return std::nullopt;
    }
    Pool& pool = pools_[key];
    std::unique_ptr<ForkServer>& server = pool.servers.at(variant);
    if (server && server->is_busy()) {
      return std::nullopt;
    }
    ++pool.forks;
    if (pool.forks >= kFirstRenewal && std::has_single_bit(pool.forks) && server) {
      server->report(news_);
      server.reset();
    }
    server = server ? std::move(server) : new_server(*start, key);
    if (std::ranges::none_of(pool.servers, [](const auto& one) { return one != nullptr; })) {
      pools_.erase(key);
      return std::nullopt;
    }
    return server ? server->fork(*start, thread) : std::nullopt;
  }

  void report(WarmStarts& seen) override {
    for (auto& [key, pool] : pools_) {
      for (const auto& server : pool.servers) {
        server ? server->report(seen) : void();
      }
    }
    seen.add(std::exchange(news_, {}));
  }

 private:
  struct Pool {
    std::array<std::unique_ptr<ForkServer>, kVariants> servers;
    std::size_t forks = 0;
  };

  std::unique_ptr<ForkServer> new_server(const PythonStart& start, const std::string& key) {
    std::optional<PythonCommand> command = context_.python.find(key, layout_);
    if (!command) {
      return nullptr;
    }
    if (const auto name = std::ranges::find_if(command->varying, is_read_at_start); name != command->varying.end()) {
      command->obstacle = fmt::format("${} differs between runs", *name);
    }
    std::unique_ptr<ForkServer> server;
    for (int loads = 0; !server && command->obstacle.empty(); ++loads) {
      try {
        server = std::make_unique<ForkServer>(start, context_.paths, clock_of_server(servers_made_), context_.timeout);
        server = server->load(*command) ? std::move(server) : nullptr;
      } catch (const std::system_error& error) {
        server.reset();
        command->obstacle = error.what();
      }
      if (!server && loads + 1 == kMostLoads) {
        command->obstacle = "the libraries that are safe to import ahead could not be told from the others";
      }
    }
    ++servers_made_;
    log::info("a fork server for `{}`: of {} modules, {} are certain and {} left out{}{}", start.head.back(),
              command->files.size(), command->certain.size(), command->blocked.size(),
              command->obstacle.empty() ? "" : "; ", command->obstacle);
    news_.add({.obstacle = command->obstacle});
    context_.python.amend(key, [&](PythonCommand& shared) {
      shared.blocked.merge(command->blocked);
      shared.skipped.merge(command->skipped);
      shared.obstacle = command->obstacle;
    });
    return server;
  }

  const LauncherContext context_;
  const Layout& layout_;
  const std::string inheritance_;
  std::map<std::string, Pool> pools_;
  std::size_t servers_made_ = 0;
  WarmStarts news_;
};

}  // namespace

std::unique_ptr<Launcher> cpython_launcher(const LauncherContext& context) {
  return std::make_unique<CPython>(context);
}

}  // namespace samesink
