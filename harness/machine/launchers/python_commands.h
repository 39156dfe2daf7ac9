#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "adapters/os/spawn.h"
#include "harness/machine/tracer/paths.h"

namespace samesink {

/// One exec of CPython.
struct PythonStart {
  std::string program;
  std::vector<std::string> head;       ///< The command line up to and including the script, module or code.
  std::vector<std::string> arguments;  ///< The rest.
  std::string module;                  ///< Of `-m`.
  Environment environment;
  std::string folder;  ///< The working one, as the run sees it.

  /// Nothing if its options keep it from importing `sitecustomize`, or from running a program.
  [[nodiscard]] static std::optional<PythonStart> of(const Tracee& tracee);
};

/// What is known of the starts that have one program, head and folder.
struct PythonCommand {
  std::vector<std::string> files;  ///< Of the modules that cold starts imported, in order.
  std::set<std::string> varying;   ///< The variables that differ between starts.
  bool arguments_vary = false;
  std::set<std::string> blocked;  ///< Modules that must not be imported ahead, even by others.
  std::set<std::string> skipped;  ///< Modules that cannot be imported on their own.
  std::string obstacle;           ///< Why it always starts cold, if it does.
};

/// The commands that a check's cold runs have made. Any thread may use it. `layout` is always the caller's own, whose
/// paths it gives and takes.
class PythonCommands {
 public:
  /// The same for all workers.
  [[nodiscard]] static std::string key_of(const PythonStart& start, const Layout& layout);

  void note_start(const PythonStart& start, const Layout& layout);
  /// Passes over files that are no modules.
  void note_open(const std::string& key, const std::string& file, const Layout& layout);
  void amend(const std::string& key, const std::function<void(PythonCommand&)>& change);

  [[nodiscard]] std::optional<PythonCommand> find(const std::string& key, const Layout& layout) const;

 private:
  struct Known {
    PythonCommand command;
    std::set<std::string> files;
    std::map<std::string, PythonStart> first_starts;  ///< By worker, since each has its own folders and ports.
  };

  mutable std::mutex mutex_;
  std::map<std::string, Known> commands_;
};

}  // namespace samesink
