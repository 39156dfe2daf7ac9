#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cli/init/watch.h"

namespace samesink {

/// The project's files that are named like files of records, the largest first.
[[nodiscard]] std::vector<std::string> files_of_records(const Project& project);

/// The largest file of records that the run took and did not write.
[[nodiscard]] std::optional<Draft::Source> source_read(const Watch& watch);

/// The ways in which records might have to reach a run that took none, or did nothing with them. `clean` is what its
/// sinks then held, or null if it failed.
[[nodiscard]] std::vector<Draft> other_deliveries(const Watch& watch, const Draft& draft, const Reading* clean);

/// `primary_keys` are those of the sinks' tables, which are the best witnesses.
void guess_key(const Servers& servers, const std::vector<std::vector<std::string>>& primary_keys,
               Draft::Source& source);

/// Chooses the mode in which several batches end as one does. `single` is the draft's machine.
void choose_batches(SingleMachine& single, Draft& draft);

}  // namespace samesink
