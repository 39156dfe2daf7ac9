#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <memory>

#include "harness/machine/launchers/python_commands.h"
#include "harness/machine/workspace/project.h"
#include "harness/machine/workspace/scratch.h"
#include "harness/spec/spec.h"

namespace samesink {

/// The first of each source's records, as rows.
[[nodiscard]] std::shared_ptr<const Table> first_records(const Spec& spec, const Dataset& data);

/// The sinks' servers, with all else that the machines of one check share. Making it starts them.
class Servers {
 public:
  /// `out` is left out of the workspaces.
  Servers(Spec loaded, const std::filesystem::path& out, std::size_t workers);
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;
  ~Servers();

  /// The longest that a service which was waited for in full has done nothing, and then something. Any thread may call
  /// these.
  [[nodiscard]] std::chrono::nanoseconds longest_lull() const { return longest_lull_; }
  void note_lull(std::chrono::nanoseconds length);

  Spec spec;
  const std::shared_ptr<const Dataset> data;
  /// These tell a pipeline's own values from a database's.
  const std::shared_ptr<const Table> records;
  const Project project;
  const Scratch scratch;
  PythonCommands python;

 private:
  std::atomic<std::chrono::nanoseconds> longest_lull_{};
};

}  // namespace samesink
