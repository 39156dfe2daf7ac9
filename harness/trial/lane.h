#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/machine/servers.h"
#include "harness/trial/courier.h"
#include "harness/trial/observation.h"
#include "harness/trial/stage.h"

namespace samesink {

/// A workspace and its sinks at one moment. It belongs to the lane that captured it, because pipelines store paths.
struct State {
  Image files;
  std::vector<std::shared_ptr<const SinkState>> servers;
  std::int64_t last_delivery = 0;
  Digest fingerprint;
  bool restorable = true;
};
using StatePtr = std::shared_ptr<const State>;

/// One start of a command.
struct Cue {
  const Command* command = nullptr;
  Environment variables;
  std::string input;
  bool a_day_later = false;
};

/// One worker's workspace and sinks, and what can be done with them. Only one thread uses it at a time.
class Lane {
 public:
  /// Copies the project and runs `setup`. Throws a UserError if that fails.
  Lane(Setting& setting, std::size_t number);

  /// As `setup` left things.
  [[nodiscard]] const StatePtr& start() const { return start_; }
  /// With `mid_run`, what would be left if the paused run were killed now. Null if that cannot be told.
  [[nodiscard]] StatePtr capture(bool mid_run);
  [[nodiscard]] bool is_at(const StatePtr& state) const { return state == present_; }
  /// Takes `start()`, or any restorable state.
  void restore(const StatePtr& state);

  [[nodiscard]] bool deliver(const Delivery& delivery, bool paced);
  void evict();
  [[nodiscard]] Performance attempt(const std::vector<Cue>& cues, const std::vector<Policy*>& policies);
  [[nodiscard]] bool succeeded(const Ending& ending) const;
  [[nodiscard]] Observation observe();

  [[nodiscard]] Setting& setting() const { return setting_; }
  [[nodiscard]] const Layout& layout() const { return paths_.layout(); }
  [[nodiscard]] const Paths& paths() const { return paths_; }
  [[nodiscard]] Workspace& workspace() { return workspace_; }
  [[nodiscard]] Courier& courier() { return courier_; }
  /// Of the sink that an effect lands in; null for most sinks.
  [[nodiscard]] Recovery* recovery_for(const Effect& effect) const;
  /// How to start a command here, untraced, with the pipeline's environment.
  [[nodiscard]] SpawnOptions options_for(const Command& command) const;
  /// Hides the sinks' passwords.
  void mask(std::string& text) const;

 private:
  void open_sinks(const std::filesystem::path& folder);
  void set_up();
  void describe(Effect& effect);
  [[nodiscard]] ProgramResult run_untraced(const Command& command);
  [[nodiscard]] StatePtr capture(bool mid_run, Blob::Keep keep);

  Setting& setting_;
  const Spec& spec_;
  Paths paths_;
  Network network_;
  Workspace workspace_;
  Requests desk_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  Courier courier_;
  Fingerprinter fingerprinter_;
  Environment environment_;
  std::vector<std::string> secrets_;
  std::vector<std::string> source_columns_;
  std::vector<std::shared_ptr<const SinkState>> empty_servers_;
  StatePtr start_;
  StatePtr present_;  ///< Null once anything may have changed.
};

}  // namespace samesink
