#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace samesink {

using Environment = std::map<std::string, std::string>;

[[nodiscard]] Environment current_environment();

/// Searches a colon-separated list of folders, as a shell would from `directory`.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name, const std::string& folders,
                                                                const std::filesystem::path& directory = {});

struct SpawnOptions {
  std::vector<std::string> argv;
  /// The file to execute; by default argv[0], searched for in the environment's PATH.
  std::filesystem::path program;
  Environment environment = current_environment();
  std::filesystem::path directory;
  int input = -1;  ///< Descriptors for the three standard streams; -1 is /dev/null.
  int output = -1;
  int errors = -1;
  /// Runs in the child just before exec, and returns 0 or an errno. Async-signal-safe calls only.
  std::function<int()> before_exec;
  /// The child shares our memory until exec, which is quicker, unless `before_exec` changes its identity.
  bool changes_identity = false;
  /// It stays in our session, as an interactive shell must.
  bool keeps_terminal = false;
  /// What it gets when the calling thread ends. Not SIGKILL for a program that must clear up after itself.
  int stop_signal = SIGKILL;
};

/// Starts a child in a session of its own, with default signals and no other descriptor. It does not outlive
/// the calling thread. The caller reaps it. Throws UserError if the program is missing, and
/// std::system_error if `before_exec` or exec fails.
[[nodiscard]] pid_t spawn(const SpawnOptions& options);

/// Runs `write` while no child is between fork and exec. Such a child holds a copy of every descriptor, and
/// a file that is open for writing cannot be executed (ETXTBSY).
void without_spawns(const std::function<void()>& write);

}  // namespace samesink
