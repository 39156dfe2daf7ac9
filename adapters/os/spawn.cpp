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

// Boost.Process offers vfork only under the POSIX versions that listed it; glibc always has it.
#define BOOST_POSIX_HAS_VFORK 1

// Boost.Process's single headers lean on the standard ones above without including them.
// clang-format off
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/posix.hpp>
// clang-format on

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

std::shared_mutex spawning;

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// Everything that the child needs, made before the fork.
struct Child {
  const SpawnOptions& options;
  std::array<int, 3> streams;
  int report;  ///< Where the child writes its errno; exec closes it.
  pid_t parent;

  [[noreturn]] void give_up(int error) const {
    constexpr int kCannotExecute = 127;
    [[maybe_unused]] const ssize_t written = ::write(report, &error, sizeof error);
    ::_exit(kCannotExecute);
  }

  void prepare() const {
    if (!options.keeps_terminal) {
      ::setsid();
    }
    for (int stream = 0; stream < 3; ++stream) {
      ::dup2(streams.at(stream), stream);
    }
    close_others();
    for (int signal = 1; signal < NSIG; ++signal) {
      ::signal(signal, SIG_DFL);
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

pid_t start(const Child& child, const fs::path& program, char* const* argv, char** environment) {
  namespace bp = boost::process;
  auto setup = bp::extend::on_setup = [&](auto& executor) {
    executor.exe = program.c_str();
    executor.cmd_line = argv;
    executor.env = environment;
  };
  auto prepare = bp::extend::on_exec_setup = [&](auto&) { child.prepare(); };
  const auto failed =
      bp::extend::on_exec_error = [&](auto&, const std::error_code& error) { child.give_up(error.value()); };
  const SignalsBlocked blocked;
  bp::child process = child.options.changes_identity
                          ? bp::child(setup, prepare, failed, bp::ignore_error)
                          : bp::child(setup, prepare, failed, bp::ignore_error, bp::posix::use_vfork);
  process.detach();
  return process.id();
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

pid_t spawn(const SpawnOptions& options) {
  const fs::path program = program_of(options);
  std::vector<std::string> arguments = options.argv;
  std::vector<std::string> variables;
  variables.reserve(options.environment.size());
  for (const auto& [name, value] : options.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  const UniqueFd null = open_file("/dev/null", O_RDWR);
  const auto or_null = [&](int fd) { return fd < 0 ? null.get() : fd; };

  const std::shared_lock lock(spawning);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_errno("cannot make a pipe");
  }
  const UniqueFd reader(ends[0]);
  UniqueFd writer(ends[1]);
  const Child child{
      options, {or_null(options.input), or_null(options.output), or_null(options.errors)}, writer.get(), ::getpid()};
  const pid_t pid = start(child, program, c_strings(arguments).data(), c_strings(variables).data());
  if (pid < 0) {
    throw_errno("cannot start a process");
  }
  writer = UniqueFd();
  if (int error = 0; TEMP_FAILURE_RETRY(::read(reader.get(), &error, sizeof error)) > 0) {
    TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, __WALL));
    throw std::system_error(error, std::generic_category(), "cannot start " + options.argv[0]);
  }
  return pid;
}

void without_spawns(const std::function<void()>& write) {
  const std::unique_lock lock(spawning);
  write();
}

}  // namespace samesink
