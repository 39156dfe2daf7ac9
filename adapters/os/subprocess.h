#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <string_view>

#include "adapters/os/spawn.h"

namespace samesink {

/// For a status from `waitpid`: 128 plus the number, for a signal.
[[nodiscard]] int shell_exit_code(int status);

/// An untraced child of our own: a server, or a tool. It dies with this object, and with this process.
/// A thread of its own starts and reaps it, so that the tracer's waitpid never sees it.
class Subprocess {
 public:
  /// On destruction the child gets its `stop_signal`, and SIGKILL ten seconds on. Its group ends when it does.
  explicit Subprocess(const SpawnOptions& options);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  /// The exit code, or nothing if it is still running after `patience`.
  [[nodiscard]] std::optional<int> wait_for(std::chrono::milliseconds patience) const;

 private:
  int stop_signal_;
  pid_t pid_ = -1;
  std::shared_future<int> exit_code_;  ///< From the thread that owns the child.
};

/// Of the file to which a server has printed.
[[nodiscard]] std::string last_lines_in(int log);

/// Waits until a server that has just been started `is_ready`. If it ends first or takes a minute, throws with what it
/// wrote to `log`. Throws Interrupted too.
void await_server(const Subprocess& server, std::string_view name, int log, const std::function<bool()>& is_ready);

struct ProgramResult {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// Runs a tool to its end and collects what it prints, in place of `options.output` and `options.errors`.
/// Throws UserError if it outlasts `timeout` or prints more than 1 GiB, and Interrupted.
[[nodiscard]] ProgramResult run_program(SpawnOptions options,
                                        std::chrono::milliseconds timeout = std::chrono::minutes(10));

}  // namespace samesink
