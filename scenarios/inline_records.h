#pragma once

#include <memory>
#include <string>

#include "adapters/base/toml_table.h"
#include "scenarios/scenario.h"

namespace samesink {

// The `[[input]]` tables by which a saved finding outlives its fixture.

/// Holds the records that `scenario` delivers, byte for byte, with what frames them.
[[nodiscard]] std::string write_inline_records(const Scenario& scenario);

/// `like` gives the spec's inputs, their order and their packaging. One that the file lacks comes back with no records.
[[nodiscard]] std::shared_ptr<const Dataset> read_inline_records(const TomlTable& file, const Dataset& like);

}  // namespace samesink
