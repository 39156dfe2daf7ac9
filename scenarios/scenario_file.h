#pragma once

#include <memory>
#include <string>
#include <vector>

#include "adapters/base/toml_table.h"
#include "scenarios/scenario.h"

namespace samesink {

struct ScenarioFile {
  std::string about;
  std::string spec;           ///< Relative to the file; empty for the nearest one above it.
  bool saved = false;         ///< From a finding: it carries its records, and its points may have moved.
  std::vector<Fault> faults;  ///< What a saved finding was reported under.
  Scenario scenario;
};

/// Records are those of `data`, unless the file carries its own. Throws a UserError with the line.
[[nodiscard]] ScenarioFile read_scenario(const TomlTable& file, std::shared_ptr<const Dataset> data);

[[nodiscard]] std::string write_scenario(const ScenarioFile& file);

}  // namespace samesink
