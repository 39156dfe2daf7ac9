#include "adapters/os/subprocess.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/launch.h"

namespace samesink {
namespace {

constexpr std::uint64_t kMostPrinted = std::uint64_t{1} << 30U;

/// Starts the child, and stays until it and its group are gone. Boost's timed and asynchronous waits take SIGCHLD for
/// the whole process, so this blocks on a thread of its own.
int own_child(const SpawnOptions& options, std::promise<pid_t> started) {
  bp::child child;
  try {
    child = launch(options);
  } catch (const std::exception&) {
    started.set_exception(std::current_exception());
    return 0;
  }
  pid_t leader = child.id();
  // Its destructor kills whatever the child leaves behind.
  const bp::group group(leader);
  started.set_value(leader);
  child.wait();
  return shell_exit_code(child.native_exit_code());
}

}  // namespace

int shell_exit_code(int status) {
  constexpr int kSignalled = 128;
  return WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
}

Subprocess::Subprocess(const SpawnOptions& options) : stop_signal_(options.stop_signal) {
  std::promise<pid_t> started;
  std::future<pid_t> pid = started.get_future();
  exit_code_ = std::async(std::launch::async, own_child, std::cref(options), std::move(started));
  pid_ = pid.get();
}

Subprocess::~Subprocess() {
  using std::chrono::seconds;
  for (const auto& [patience, signal] : {std::pair(seconds(0), stop_signal_), std::pair(seconds(10), SIGKILL)}) {
    // Once the child is reaped, its id may be a stranger's.
    if (exit_code_.wait_for(patience) != std::future_status::ready) {
      ::kill(pid_, signal);
    }
  }
  exit_code_.wait();
}

std::optional<int> Subprocess::wait_for(std::chrono::milliseconds patience) const {
  return exit_code_.wait_for(patience) == std::future_status::ready ? std::optional(exit_code_.get()) : std::nullopt;
}

std::string last_lines_in(int log) { return last_lines(read_at(log, 0, size_of(log))); }

void await_server(const Subprocess& server, std::string_view name, int log, const std::function<bool()>& is_ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!is_ready()) {
    throw_if_interrupted();
    if (server.wait_for(std::chrono::milliseconds(2)) || std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(fmt::format("the {} server did not start: {}", name, last_lines_in(log)));
    }
  }
}

ProgramResult run_program(SpawnOptions options, std::chrono::milliseconds timeout) {
  const UniqueFd output = memory_file();
  const UniqueFd errors = memory_file();
  options.output = output.get();
  options.errors = errors.get();
  const Subprocess child(options);
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (std::chrono::steady_clock::now() < deadline) {
    throw_if_interrupted();
    const std::optional<int> exit_code = child.wait_for(std::chrono::milliseconds(20));
    if (size_of(output.get()) + size_of(errors.get()) > kMostPrinted) {
      throw UserError(fmt::format("{} printed more than {} GiB", options.argv[0], kMostPrinted >> 30U));
    }
    if (exit_code) {
      return {*exit_code, read_at(output.get(), 0, size_of(output.get())),
              read_at(errors.get(), 0, size_of(errors.get()))};
    }
  }
  throw UserError(fmt::format("{} did not end within {} s", options.argv[0], timeout.count() / 1000));
}

}  // namespace samesink
