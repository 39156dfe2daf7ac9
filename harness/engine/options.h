#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/engine/reductions/reduction.h"
#include "scenarios/scenario_file.h"

namespace samesink {

struct NamedScenario {
  std::string name;
  ScenarioFile file;
};

/// What a check is asked to try.
struct CheckOptions {
  std::vector<Fault> faults;  ///< In order, each once.
  std::vector<NamedScenario> scenarios;
  /// The previous check's findings, which are tried first if their records are still in the source.
  std::vector<ScenarioFile> earlier_findings;
  Reductions reductions = all_reductions();
  std::uint64_t seed = 1;
  std::size_t trials = 50;
  bool quick = false;
  bool fail_fast = false;
  bool require_exhaustive = false;
  std::size_t shard = 1;
  std::size_t shards = 1;
  /// Runs the scenarios exactly as they are, with nothing shrunk.
  bool replay = false;
  std::string saved_spec;  ///< The `spec` line of a saved finding.
};

}  // namespace samesink
