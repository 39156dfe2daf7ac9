#include "harness/machine/launchers/python_commands.h"

#include <fcntl.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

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

void PythonCommands::note_start(const PythonStart& start, const Layout& layout) {
  const std::string key = key_of(start, layout);
  const std::scoped_lock lock(mutex_);
  if (commands_.size() == kMostCommands && !commands_.contains(key)) {
    return;
  }
  Known& known = commands_[key];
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

void PythonCommands::note_open(const std::string& key, const std::string& file, const Layout& layout) {
  if (!is_module(file)) {
    return;
  }
  const std::string anywhere = boost::replace_first_copy(file, layout.root, kAnyRoot);
  const std::scoped_lock lock(mutex_);
  if (const auto known = commands_.find(key); known != commands_.end() && known->second.files.insert(anywhere).second) {
    known->second.command.files.push_back(anywhere);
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
  std::ranges::for_each(command.files, [&](std::string& file) { boost::replace_first(file, kAnyRoot, layout.root); });
  return command;
}

}  // namespace samesink
