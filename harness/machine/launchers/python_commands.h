#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "adapters/os/spawn.h"
#include "harness/machine/tracer/launcher.h"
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
  /// Those that every start imported before it looked at a store, so that no state can make a run do without them.
  std::set<std::string> certain;
  std::set<std::string> varying;  ///< The variables that differ between starts.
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

  /// Notes a cold start. Returns what is to be told of its calls.
  [[nodiscard]] Launcher::Listener watch(const PythonStart& start, const Layout& layout);
  void amend(const std::string& key, const std::function<void(PythonCommand&)>& change);

  [[nodiscard]] std::optional<PythonCommand> find(const std::string& key, const Layout& layout) const;

 private:
  struct Known {
    PythonCommand command;
    std::size_t starts = 0;
    std::map<std::string, std::size_t> early_imports;  ///< Of each file: those that came before any look at a store.
    std::map<std::string, PythonStart> first_starts;   ///< By worker, since each has its own folders and ports.
  };

  void note_start(const std::string& key, const PythonStart& start, const Layout& layout);
  void note_import(const std::string& key, const std::string& file, bool is_early);

  mutable std::mutex mutex_;
  std::map<std::string, Known> commands_;
};

}  // namespace samesink
