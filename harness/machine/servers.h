#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "harness/machine/workspace/fingerprint.h"
#include "harness/machine/workspace/project.h"
#include "harness/machine/workspace/scratch.h"
#include "harness/spec/spec.h"
#include "harness/trial/policy.h"

namespace samesink {

/// What all the workers of one check share. Making it starts the sinks' servers.
class Setting {
 public:
  /// `out` is left out of the workspaces.
  Setting(Spec loaded, const std::filesystem::path& out, std::size_t workers);
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting();

  Spec spec;
  const std::shared_ptr<const Dataset> data;
  const Project project;
  const Scratch scratch;
  /// Changed only while no worker is busy.
  Sensitivities sensitivities;
  std::atomic<std::size_t> runs{0};

  void note_refusals(const std::set<Refusal>& refusals);
  [[nodiscard]] std::set<Refusal> refusals() const;

 private:
  mutable std::mutex mutex_;
  std::set<Refusal> refusals_;
};

}  // namespace samesink
