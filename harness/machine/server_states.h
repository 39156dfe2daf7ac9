#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "harness/engine/machine.h"
#include "harness/machine/sinks.h"

namespace samesink {

/// Captures and restores one worker's servers, asking each only if it may have changed.
class ServerStates {
 public:
  /// For each sink; null for one that has no server.
  using States = std::vector<std::shared_ptr<const SinkState>>;

  ServerStates(const Spec& spec, const Sinks& sinks) : spec_(spec), sinks_(sinks), present_(spec.sinks.size()) {}

  /// Something may have changed that sink's server.
  void note(const std::string& sink) { present_.at(spec_.sink_index(sink)) = nullptr; }
  void note_anything() { present_.assign(present_.size(), nullptr); }

  /// Nothing if a server's state cannot be told.
  [[nodiscard]] std::optional<States> capture(bool mid_run);
  void restore(const States& states);

  [[nodiscard]] std::vector<StatePart> parts_of(const States& states) const;
  /// The states that all workers hold use up their share of memory.
  [[nodiscard]] static bool memory_is_full();

 private:
  const Spec& spec_;
  const Sinks& sinks_;
  States present_;  ///< Null where it is not known.
};

}  // namespace samesink
