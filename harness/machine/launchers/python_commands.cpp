#include "harness/machine/launchers/python_commands.h"

#include <fcntl.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <memory>

#include "adapters/base/text.h"

namespace samesink {
namespace {

// Stands for a worker's root folder. No path or argument can hold it.
constexpr std::string_view kAnyRoot("\0", 1);
constexpr std::size_t kMostCommands = 64;

/// An import looks for the compiled file first, whether or not it is there.
bool is_module(const std::string& file) {
  return file.ends_with(".pyc") || file.ends_with(".abi3.so") ||
         (file.ends_with(".so") && file.find(".cpython-") != std::string::npos);
}

bool holds_modules(const std::filesystem::path& folder) {
  std::error_code unreadable;
  return std::ranges::any_of(std::filesystem::directory_iterator(folder, unreadable),
                             [](const auto& entry) { return entry.path().extension() == ".py"; });
}

/// As opposed to the interpreter's search for its script, its settings and modules.
bool looks_at_store(const Call& call, const std::string& script) {
  if (call.real.empty()) {
    return call.sink_port != 0;
  }
  if (std::error_code absent; std::filesystem::is_directory(call.real, absent)) {
    return call.effect.op == Op::kList && !holds_modules(call.real);
  }
  const std::string name = std::filesystem::path(call.real).filename();
  return name != script &&
         !any_glob_matches({"*.py", "*.pyc*", "__pycache__", "*.so", "*.pth", "pyvenv.cfg", "site-packages"}, name);
}

}  // namespace

std::optional<PythonStart> PythonStart::of(const Tracee& tracee) {
  PythonStart start{.program = tracee.program(), .head = tracee.arguments()};
  std::size_t next = 1;
  for (bool has_target = false; !has_target && next < start.head.size();) {
    const std::string& word = start.head[next++];
    has_target = !word.starts_with('-') || word == "-";
    const std::size_t other = has_target ? std::string::npos : word.find_first_not_of("bBdOPqRsuvx", 1);
    if (other == std::string::npos) {
      continue;
    }
    const bool is_joined = other + 1 < word.size();
    if (std::string_view("cmWX").find(word[other]) == std::string_view::npos ||
        (!is_joined && next == start.head.size())) {
      return std::nullopt;
    }
    const std::string value = is_joined ? word.substr(other + 1) : start.head[next++];
    start.module = word[other] == 'm' ? value : "";
    has_target = word[other] == 'm' || word[other] == 'c';
  }
  if (start.head.empty()) {
    return std::nullopt;
  }
  start.arguments.assign(start.head.begin() + static_cast<std::ptrdiff_t>(next), start.head.end());
  start.head.resize(next);
  start.environment = tracee.environment();
  start.folder = tracee.target_of(AT_FDCWD);
  return start;
}

std::string PythonCommands::key_of(const PythonStart& start, const Layout& layout) {
  return boost::replace_all_copy(start.program + "\n" + start.folder + "\n" + join(start.head, "\n"), layout.root,
                                 kAnyRoot);
}

Launcher::Listener PythonCommands::watch(const PythonStart& start, const Layout& layout) {
  struct Progress {
    std::set<std::string> modules;
    bool has_looked = false;
  };
  const std::string key = key_of(start, layout);
  note_start(key, start, layout);
  // The process's threads and children get copies of the listener.
  return [this, key, &layout, script = std::filesystem::path(start.head.back()).filename().string(),
          seen = std::make_shared<Progress>()](const Call& call, const std::string& opened) {
    if (is_module(opened) && seen->modules.insert(opened).second) {
      note_import(key, boost::replace_first_copy(opened, layout.root, kAnyRoot), !seen->has_looked);
    }
    seen->has_looked = seen->has_looked || (!seen->modules.empty() && looks_at_store(call, script));
  };
}

void PythonCommands::note_start(const std::string& key, const PythonStart& start, const Layout& layout) {
  const std::scoped_lock lock(mutex_);
  if (commands_.size() == kMostCommands && !commands_.contains(key)) {
    return;
  }
  Known& known = commands_[key];
  ++known.starts;
  const PythonStart& first = known.first_starts.try_emplace(layout.root, start).first->second;
  Environment differing;
  std::ranges::set_symmetric_difference(first.environment, start.environment,
                                        std::inserter(differing, differing.end()));
  std::ranges::copy_if(start.environment, std::inserter(differing, differing.end()),
                       [](const auto& variable) { return variable.first.starts_with("SAMESINK_"); });
  for (const auto& [name, value] : differing) {
    known.command.varying.insert(name);
  }
  known.command.arguments_vary = known.command.arguments_vary || first.arguments != start.arguments;
  if (!start.module.empty()) {
    known.command.skipped.insert(start.module);
  }
}

void PythonCommands::note_import(const std::string& key, const std::string& file, bool is_early) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = commands_.find(key); known != commands_.end()) {
    const auto [imports, is_new] = known->second.early_imports.try_emplace(file, 0);
    imports->second += is_early ? 1 : 0;
    if (is_new) {
      known->second.command.files.push_back(file);
    }
  }
}

void PythonCommands::amend(const std::string& key, const std::function<void(PythonCommand&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(commands_.at(key).command);
}

std::optional<PythonCommand> PythonCommands::find(const std::string& key, const Layout& layout) const {
  const std::scoped_lock lock(mutex_);
  const auto known = commands_.find(key);
  if (known == commands_.end()) {
    return std::nullopt;
  }
  PythonCommand command = known->second.command;
  for (std::string& file : command.files) {
    const bool is_certain = known->second.early_imports.at(file) == known->second.starts;
    boost::replace_first(file, kAnyRoot, layout.root);
    if (is_certain) {
      command.certain.insert(file);
    }
  }
  return command;
}

}  // namespace samesink
