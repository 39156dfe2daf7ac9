#include "adapters/os/spawn.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>
#include <shared_mutex>
#include <sstream>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "adapters/os/launch.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

std::shared_mutex spawning;

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// Those that may not have their default action: what we or our libraries handle, and what our caller ignored.
const sigset_t& altered_signals() {
  static const sigset_t signals = [] {
    sigset_t altered;
    ::sigemptyset(&altered);
    for (int signal = 1; signal < NSIG; ++signal) {
      const bool is_ours = std::ranges::count(std::array{SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGUSR1}, signal) > 0;
      if (struct sigaction action{};
          is_ours || (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL)) {
        ::sigaddset(&altered, signal);
      }
    }
    return altered;
  }();
  return signals;
}

/// What Boost.Process's own initialisers cannot do: they replace argv[0], pass over a failed chdir, and know neither
/// sessions nor signals. Everything here is made before the fork.
struct ChildSetup : bp::extend::handler {
  const SpawnOptions& options;
  const char* program;
  char* const* argv;
  char** environment;
  /// Where the child writes its errno; exec closes it. Boost's own report can leave a failed child unreaped.
  int report;
  pid_t parent;
  const sigset_t& altered = altered_signals();

  template <typename Executor>
  void on_setup(Executor& executor) const {
    executor.exe = program;
    executor.cmd_line = argv;
    executor.env = environment;
  }

  template <typename Executor>
  void on_exec_setup(Executor& /*executor*/) const {
    prepare();
  }

  template <typename Executor>
  void on_exec_error(Executor& /*executor*/, const std::error_code& error) const {
    give_up(error.value());
  }

  [[noreturn]] void give_up(int error) const {
    constexpr int kCannotExecute = 127;
    [[maybe_unused]] const ssize_t written = ::write(report, &error, sizeof error);
    ::_exit(kCannotExecute);
  }

  void prepare() const {
    if (!options.keeps_terminal) {
      ::setsid();
    }
    close_others();
    sigset_t pending;
    ::sigpending(&pending);
    for (int signal = 1; signal < NSIG; ++signal) {
      // Ignoring a signal drops one that came to our group. It would stop a traced child that its parent waits for.
      if (::sigismember(&pending, signal) == 1) {
        ::signal(signal, SIG_IGN);
      }
      if (::sigismember(&pending, signal) == 1 || ::sigismember(&altered, signal) == 1) {
        ::signal(signal, SIG_DFL);
      }
    }
    if (!options.directory.empty() && ::chdir(options.directory.c_str()) != 0) {
      give_up(errno);
    }
    if (const int error = options.before_exec ? options.before_exec() : 0; error != 0) {
      give_up(error);
    }
    // Last, because a change of user clears it.
    ::prctl(PR_SET_PDEATHSIG, options.stop_signal);
    if (::getppid() != parent) {
      give_up(ESRCH);
    }
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
  }

  void close_others() const {
    constexpr int kUsualLimit = 1024;
    if (report > 3) {
      ::syscall(SYS_close_range, 3, report - 1, 0);
    }
    if (::syscall(SYS_close_range, report + 1, ~0U, 0) != 0) {
      for (int fd = 3; fd < kUsualLimit; ++fd) {
        if (fd != report) {
          ::close(fd);
        }
      }
    }
  }
};

/// Our handlers must not run in a child that shares our memory.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

fs::path program_of(const SpawnOptions& options) {
  if (!options.program.empty()) {
    return options.program;
  }
  const auto path = options.environment.find("PATH");
  const auto found = find_program(
      options.argv.at(0), path == options.environment.end() ? "/usr/bin:/bin" : path->second, options.directory);
  if (!found) {
    throw UserError(fmt::format("cannot find a program called \"{}\"", options.argv[0]),
                    "install it, put it on PATH, or make the file executable");
  }
  return *found;
}

bp::child start(const ChildSetup& setup) {
  const UniqueFd null = open_file("/dev/null", O_RDWR);
  const auto stream = [&](int number, int fd) { return bp::posix::fd.bind(number, fd < 0 ? null.get() : fd); };
  // Boost knows `use_vfork` only as a const reference.
  const auto start_with = [&](const auto&... more) {
    return bp::child(stream(STDIN_FILENO, setup.options.input), stream(STDOUT_FILENO, setup.options.output),
                     stream(STDERR_FILENO, setup.options.errors), setup, bp::ignore_error, more...);
  };
  const SignalsBlocked blocked;
  bp::child child = setup.options.changes_identity ? start_with() : start_with(bp::posix::use_vfork);
  if (!child.valid()) {
    throw_errno("cannot start a process");
  }
  return child;
}

}  // namespace

Environment current_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

std::optional<fs::path> find_program(const std::string& name, const std::string& folders, const fs::path& directory) {
  std::istringstream list(name.find('/') == std::string::npos ? folders : ".");
  for (std::string folder; std::getline(list, folder, ':');) {
    // Kept relative: under a mount, the child sees `directory` at another path.
    fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    std::error_code ignored;
    if (::access((directory / candidate).c_str(), X_OK) == 0 && fs::is_regular_file(directory / candidate, ignored)) {
      return candidate;
    }
  }
  return std::nullopt;
}

bp::child launch(const SpawnOptions& options) {
  const fs::path program = program_of(options);
  std::vector<std::string> arguments = options.argv;
  std::vector<std::string> variables;
  variables.reserve(options.environment.size());
  for (const auto& [name, value] : options.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }

  const std::shared_lock lock(spawning);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_errno("cannot make a pipe");
  }
  const UniqueFd reader(ends[0]);
  UniqueFd writer(ends[1]);
  bp::child child = start({{},
                           options,
                           program.c_str(),
                           c_strings(arguments).data(),
                           c_strings(variables).data(),
                           writer.get(),
                           ::getpid()});
  writer = UniqueFd();
  if (int error = 0; TEMP_FAILURE_RETRY(::read(reader.get(), &error, sizeof error)) > 0) {
    std::error_code ignored;
    child.wait(ignored);
    throw std::system_error(error, std::generic_category(), "cannot start " + options.argv[0]);
  }
  return child;
}

pid_t spawn(const SpawnOptions& options) {
  bp::child child = launch(options);
  child.detach();
  return child.id();
}

void without_spawns(const std::function<void()>& write) {
  const std::unique_lock lock(spawning);
  write();
}

}  // namespace samesink
