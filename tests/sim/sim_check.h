#pragma once

#include <functional>
#include <string>

#include "harness/engine/check.h"
#include "tests/sim/sim_machine.h"

namespace samesink::test {

/// Three records in two batches, and the three sinks that models write.
struct SimProject {
  Spec spec;
  std::shared_ptr<const Dataset> data;

  [[nodiscard]] static const SimProject& of(const Model& model);
};

/// How a simulated check is carried out.
struct Simulation {
  std::size_t workers = 1;
  std::uint64_t order = 0;  ///< Seeds the choice of which job under way ends next.
  bool shrinks = false;
  bool hides_its_limits = false;
  /// Told of each job that has ended.
  std::function<void(Check&)> after_job = [](Check&) {};
};

/// A clean run that fails is the report's error.
[[nodiscard]] Results simulate(const Model& model, const CheckOptions& options, const Simulation& how = {});

}  // namespace samesink::test
