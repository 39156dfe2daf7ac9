#include "adapters/os/subprocess.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"

namespace samesink {
namespace {

constexpr std::uint64_t kMostPrinted = std::uint64_t{1} << 30U;

int await_exit(pid_t pid) {
  constexpr int kSignalled = 128;
  siginfo_t info{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT));
  return info.si_code == CLD_EXITED ? info.si_status : kSignalled + info.si_status;
}

}  // namespace

Subprocess::Subprocess(const SpawnOptions& options) : stop_signal_(options.stop_signal) {
  std::promise<pid_t> started;
  std::promise<int> ended;
  std::future<pid_t> pid = started.get_future();
  exit_code_ = ended.get_future().share();
  parent_ = std::thread(
      [&options, started = std::move(started), ended = std::move(ended), may_reap = may_reap_.get_future()]() mutable {
        pid_t child = -1;
        try {
          child = spawn(options);
        } catch (const std::exception&) {
          started.set_exception(std::current_exception());
          return;
        }
        started.set_value(child);
        ended.set_value(await_exit(child));
        // Left a zombie until now, so that its id cannot pass to a stranger whom we would then signal.
        may_reap.wait();
        ::waitpid(child, nullptr, 0);
      });
  try {
    pid_ = pid.get();
  } catch (const std::exception&) {
    parent_.join();
    throw;
  }
}

Subprocess::~Subprocess() {
  ::kill(pid_, stop_signal_);
  exit_code_.wait_for(std::chrono::seconds(10));
  ::kill(-pid_, SIGKILL);
  may_reap_.set_value();
  parent_.join();
}

std::optional<int> Subprocess::wait_for(std::chrono::milliseconds patience) const {
  return exit_code_.wait_for(patience) == std::future_status::ready ? std::optional(exit_code_.get()) : std::nullopt;
}

void await_server(const Subprocess& server, std::string_view name, int log, const std::function<bool()>& is_ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!is_ready()) {
    throw_if_interrupted();
    if (server.wait_for(std::chrono::milliseconds(2)) || std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(
          fmt::format("the {} server did not start: {}", name, trim(read_at(log, 0, size_of(log)))));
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
