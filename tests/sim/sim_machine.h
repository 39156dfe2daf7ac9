#pragma once

#include <array>
#include <optional>
#include <set>

#include "harness/engine/machine.h"
#include "scenarios/point_finder.h"
#include "tests/sim/sim_run.h"

namespace samesink::test {

/// A machine that runs a model pipeline in memory. contract_test.cpp holds it to the real one's behaviour.
class SimMachine : public Machine {
 public:
  /// With `hides_its_limits` it claims to move a server's clock that it does not, and tells of no warm start.
  explicit SimMachine(Model model, bool hides_its_limits = false);

  [[nodiscard]] const MachineLimits& limits() const override { return limits_; }
  [[nodiscard]] Reply perform(const Action& action) override;
  [[nodiscard]] std::optional<Capture> capture(When when) override;
  void restore(const StatePtr& state) override;
  [[nodiscard]] Reading read() override;
  [[nodiscard]] bool memory_is_full() const override { return false; }

 private:
  void act(const Deliver& delivery);
  void act(const Start& start);
  void act(const Advance& advance);
  void act(const Answer& answer);
  void act(Signal signal);
  /// It has no services.
  void act(const StopService& /*stop*/) {}
  void act(const Elapse& elapse);
  void act(const Garble& garble);
  void act(Disturb disturbance);

  void end(int run, Ending ending);

  const Model model_;
  bool says_warm_;
  MachineLimits limits_;
  World start_;
  World world_;
  Kernel kernel_;
  std::array<std::optional<SimRun>, 2> runs_;
  int standing_ = 0;
  std::optional<std::size_t> aside_step_;
  Reply reply_;
  std::set<std::string> captured_names_;
};

}  // namespace samesink::test
