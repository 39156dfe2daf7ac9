#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "harness/machine/backup.h"
#include "harness/machine/deliveries.h"
#include "harness/machine/gate.h"
#include "harness/machine/server_states.h"
#include "harness/machine/servers.h"
#include "harness/machine/workspace/databases.h"
#include "harness/machine/workspace/growth.h"

namespace samesink {

/// Why runs cannot be traced here, and how to allow it. Empty if they can.
[[nodiscard]] Note forbidden_tracing();

/// A machine of real processes, files and servers. While a run is alive, only the thread that started it may use it.
class LinuxMachine : public Machine, private Stores {
 public:
  /// Copies the project and runs `setup`. Throws CommandFails if that fails.
  LinuxMachine(Servers& servers, std::size_t number);

  [[nodiscard]] const MachineLimits& limits() const override { return limits_; }
  [[nodiscard]] Reply perform(const Action& action) override;
  [[nodiscard]] std::optional<Capture> capture(When when) override;
  void restore(const StatePtr& state) override;
  [[nodiscard]] Reading read() override;
  [[nodiscard]] std::shared_ptr<const Reading> glimpse() override;
  [[nodiscard]] std::optional<std::chrono::nanoseconds> hidden_for() override;
  [[nodiscard]] bool memory_is_full() const override;

  [[nodiscard]] const Layout& layout() const { return around_.paths.layout(); }
  [[nodiscard]] Workspace& workspace() { return workspace_; }
  [[nodiscard]] const Sinks& sinks() const { return sinks_; }
  /// How to start a command here, untraced, with the pipeline's environment; with a scenario, that of its step too.
  [[nodiscard]] SpawnOptions options_for(const Command& command, const Scenario* scenario = nullptr,
                                         std::size_t step = 0) const;

 private:
  struct Stored;

  // Setting up, and reading the sinks: linux_machine.cpp.
  [[nodiscard]] bool is_traced() const { return limits_.untraced.text.empty(); }
  void open_sinks();
  void set_up();
  [[nodiscard]] ProgramResult run_untraced(const Command& command);

  // Actions: linux_machine_actions.cpp.
  Reply act(const Deliver& delivery);
  Reply act(const Start& start);
  Reply act(const Advance& advance);
  Reply act(const Answer& answer);
  Reply act(Signal signal);
  Reply act(const StopService& stop);
  Reply act(const Elapse& elapse);
  Reply act(Disturb disturbance);
  Reply act(const Garble& garble);
  [[nodiscard]] int in_gate(int run) const { return swapped_ ? 1 - run : run; }
  void start(int run, Launch launch);
  /// For a warm run: one that the runs just before it did not have.
  [[nodiscard]] int next_variant();
  /// Adds what the gate has seen, and clears up once its runs are over.
  [[nodiscard]] Reply with_seen(Reply reply);
  void clear_up();
  void set_clock(std::chrono::nanoseconds ahead);

  // What the gate tells of effects: linux_machine_effects.cpp.
  bool prepare_for(int run) override { return deliveries_.show(steps_.at(run)); }
  void describe(Call& call) override;
  bool mappings_changed() override { return mappings_.look(); }
  void expect(const Call& call) override;
  void before(const Call& call) override;
  void after(const Call& done) override;
  void check() override;
  /// Says which sink and which database an event on a file belongs to.
  void describe_file(Effect& effect);
  /// Keeps what a reader could see after that effect, if it is anything new.
  void look_as_reader(const Effect& effect);

  // Capturing and restoring: linux_machine_states.cpp.
  [[nodiscard]] std::shared_ptr<const Stored> store(Blob::Keep keep);

  Servers& servers_;
  const Spec& spec_;
  MachineLimits limits_;
  const std::int64_t began_;
  Surroundings around_;
  Workspace workspace_;
  Dates dates_{around_, workspace_};
  Mappings mappings_{workspace_, dates_};
  Unsynced unsynced_{workspace_, mappings_};
  FileParts file_parts_;
  OtherDatabases other_databases_{layout(), file_parts_};
  Requests requests_;
  Sinks sinks_{spec_};
  ServerStates server_states_{spec_, sinks_};
  Webhooks webhooks_{around_.network};
  Deliveries deliveries_{spec_, around_, workspace_, dates_, unsynced_, sinks_, webhooks_};
  Service service_{servers_, sinks_, deliveries_, webhooks_};
  Backup backup_{spec_, layout(), deliveries_, dates_};
  Environment environment_;

  std::shared_ptr<const Stored> start_;
  /// Set if `setup` must run again at each return to the start, since it touches what is not captured.
  std::optional<ServerStates::States> before_setup_;
  std::int64_t set_up_at_ = 0;
  std::unordered_set<std::string> ever_made_;  ///< Paths, as effects name them.
  /// When the clock was put forward by more than the pause between runs, and by how much.
  std::vector<std::pair<std::int64_t, std::chrono::nanoseconds>> leaps_;
  std::array<int, kVariants - 1> recent_variants_ = {-1, -1};  ///< Part of a state.
  int variant_ = 0;                                            ///< The latest, whatever was restored since.

  // Of the attempt under way.
  std::array<std::optional<std::size_t>, Runs::kMost> steps_;
  bool keeps_unsynced_ = false;
  bool swapped_ = false;  ///< Run A is `beside`. To the gate a service is always run 0, since it outlives attempts.
  std::shared_ptr<const Reading> last_glimpse_;
  std::vector<Glimpse> glimpses_;  ///< Not yet handed out.
  Growth growth_;
  std::optional<EffectGate> gate_;
};

}  // namespace samesink
