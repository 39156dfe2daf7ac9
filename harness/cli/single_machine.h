#pragma once

#include <filesystem>
#include <utility>

#include "harness/engine/clean_run.h"
#include "harness/explain/errors.h"
#include "harness/machine/linux_machine.h"

namespace samesink {

/// The error for a command that fails with no fault, with what it did.
struct FailedCommand : UserError {
  FailedCommand(const CommandFails& failure, const Spec& spec)
      : UserError(explain_failure(failure, spec)), attempt(failure.attempt) {}

  Attempt attempt;
};

/// One machine and its player, for the commands that make a few runs and judge none. A command that fails with no
/// fault throws a FailedCommand.
class SingleMachine {
 public:
  SingleMachine(Spec spec, const std::filesystem::path& out)
      : servers(std::move(spec), out, 1), machine(explained([&] { return LinuxMachine(servers, 0); })) {}

  /// With its attempts. It starts `lead` after `setup`.
  [[nodiscard]] History clean_run(std::chrono::nanoseconds lead = {}) {
    Manner manner = kForReal;
    manner.lead = lead;
    return explained([&] { return watch_clean_run(player, clean_scenario(servers.data), manner); });
  }

  [[nodiscard]] Outcome run(const Scenario& scenario, const Manner& manner = kForReal) {
    return explained([&] { return player.run(scenario, manner); });
  }

  Servers servers;
  LinuxMachine machine;
  Player player{machine, servers.spec};

 private:
  template <typename Work>
  std::invoke_result_t<Work> explained(const Work& work) const {
    try {
      return work();
    } catch (const CommandFails& failure) {
      throw FailedCommand(failure, servers.spec);
    }
  }
};

}  // namespace samesink
