#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cli/init/draft.h"
#include "harness/cli/single_machine.h"

namespace samesink {

/// Whether a file or table is named as pipelines name their own notes.
[[nodiscard]] bool sounds_like_bookkeeping(const std::string& name);

[[nodiscard]] bool is_named_like_code(const std::string& file);
[[nodiscard]] bool is_named_like_records(const std::string& file);

/// Sorts what a run left in the workspace into the draft's sinks and checkpoints.
void guess_outputs(SingleMachine& single, const Attempt& run, Draft& draft);

/// The largest file of records that the run read and did not write.
[[nodiscard]] std::optional<Draft::Source> guess_source(SingleMachine& single, const Attempt& run);

/// `primary_keys` are those of the sinks' tables, which are the best witnesses.
void guess_key(const Spec& spec, const Dataset& data, const std::vector<std::vector<std::string>>& primary_keys,
               Draft::Source& source);

}  // namespace samesink
