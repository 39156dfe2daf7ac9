#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "harness/machine/launchers/channel.h"
#include "harness/machine/launchers/python_commands.h"
#include "harness/machine/tracer/tracer.h"

namespace samesink {

/// A CPython that imports a command's libraries and then forks for its starts; fork_server.py is its side.
///
/// It outlives runs, so a thread of its own traces it. That keeps its imports from every store, and hands each fork on.
class ForkServer {
 public:
  /// Its clock is `ahead`, and stays so.
  ForkServer(const PythonStart& start, const Paths& paths, std::chrono::nanoseconds ahead,
             std::chrono::milliseconds timeout);
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  ~ForkServer();

  /// If it is not ready after that, `command` has gained an obstacle, or modules that a new server must leave out.
  [[nodiscard]] bool load(PythonCommand& command);

  /// It has one fork at a time.
  [[nodiscard]] bool is_busy() const;
  /// A stopped fork with the descriptors of `thread`. Nothing if a real start would differ in what it inherits or
  /// finds.
  [[nodiscard]] std::optional<pid_t> fork(const PythonStart& start, pid_t thread);

  /// Why a fork has not done as a real start would, or why none can be made. Each is empty if there is no news.
  void report(WarmStarts& seen);

 private:
  void trace(Tracer& tracer, const Channel& own_end);
  [[nodiscard]] bool allows(const Call& call);
  [[nodiscard]] bool has_same_surroundings(const PythonStart& start) const;
  [[nodiscard]] Channel::Words receive(Channel::Deadline deadline);
  [[nodiscard]] Channel::Deadline deadline() const;

  const PythonStart start_;
  const std::chrono::milliseconds timeout_;
  std::set<std::string> varying_;
  bool arguments_vary_ = false;
  std::optional<Channel> channel_;
  pid_t pid_ = 0;
  UniqueFd process_;
  pid_t latest_fork_ = 0;
  WarmStarts news_;

  // The tracing thread's, until the server is ready.
  Surroundings around_;
  std::atomic<bool> is_importing_{false};
  std::set<std::string> on_path_;  ///< The folders that the interpreter lists to find modules.

  std::mutex finding_;  ///< Held to add to `found_` and for `is_ready_`, after which nothing is added.
  bool is_ready_ = false;
  /// What imports have looked for: the file type of each, or 0 if it was not there.
  std::map<std::string, mode_t> found_;
  std::jthread tracing_;
};

}  // namespace samesink
