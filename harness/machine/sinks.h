#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/engine/history.h"
#include "harness/spec/spec.h"

namespace samesink {

/// One worker's instances of the spec's sinks, in its order.
class Sinks {
 public:
  explicit Sinks(const Spec& spec) : spec_(spec) {}

  /// `context.scratch` gains a folder for each.
  void open(const SinkContext& context);

  [[nodiscard]] const std::vector<std::unique_ptr<Sink>>& all() const { return sinks_; }
  [[nodiscard]] Sink& named(const std::string& name) const { return *sinks_.at(spec_.sink_index(name)); }

  /// Lets the sink that owns a file say what an event on it is.
  void describe(Effect& effect) const;
  /// Hides their passwords.
  void mask(std::string& text) const;

  /// Reads those that are compared, and checks the assertions.
  [[nodiscard]] Reading read(const std::shared_ptr<const Table>& source_records) const;
  /// The same without what the user's own commands would have to read, and without the assertions.
  [[nodiscard]] Reading read_beside_run(const std::shared_ptr<const Table>& source_records) const;

  /// As `Machine::glimpse`.
  [[nodiscard]] std::shared_ptr<const Reading> glimpse(const std::shared_ptr<const Table>& source_records) const;

 private:
  [[nodiscard]] Reading read_sinks(const std::shared_ptr<const Table>& source_records, bool runs_commands) const;

  const Spec& spec_;
  std::function<ProgramResult(const Command&)> run_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::vector<std::string> secrets_;
};

}  // namespace samesink
