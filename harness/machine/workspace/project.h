#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/machine/tracer/paths.h"
#include "harness/spec/spec.h"

namespace samesink {

/// What a workspace takes from the user's folder. It is listed once, and only ever read.
class Project {
 public:
  struct Original {
    mode_t mode = 0;
    std::int64_t mtime = 0;
    std::uint64_t size = 0;
    bool shared = false;
  };

  /// Leaves out sinks, inboxes, `workspace.fresh` and the folders in `skipped`.
  Project(const Spec& spec, const std::vector<std::filesystem::path>& skipped);

  /// By path within the project.
  [[nodiscard]] const std::map<std::string, Original>& originals() const { return originals_; }
  [[nodiscard]] std::vector<std::string> shared() const;
  [[nodiscard]] std::uint64_t bytes() const;

  /// Makes `name` in the workspace, where nothing stands yet. A folder starts empty and writable.
  void copy(const std::string& name, const Layout& layout) const;

  /// Of the names and contents of its files, but not their times, which no checkout keeps.
  [[nodiscard]] Digest digest(const std::function<bool(const std::filesystem::path&)>& is_skipped) const;

 private:
  /// A sink that is left out, with the folder above it as the spec spells it and as links lead to it.
  struct LeftOut {
    const SinkType* sink;
    std::string folder;
    std::string real_folder;
  };

  [[nodiscard]] bool is_left_out(const std::string& name) const;
  [[nodiscard]] std::string link_target(const std::string& name, const Layout& layout) const;

  const Spec& spec_;
  std::vector<LeftOut> outputs_;
  std::map<std::string, Original> originals_;
};

}  // namespace samesink
