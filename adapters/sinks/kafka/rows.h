#pragma once

#include <map>
#include <string>
#include <vector>

#include "adapters/compare/snapshot.h"
#include "adapters/sinks/kafka/batches.h"

namespace samesink::kafka {

/// A table for each topic whose name does not begin with "_", with a row for each committed record. Of a topic that
/// matches `compacted`, only each key's last record counts, and none if that has no value.
[[nodiscard]] Snapshot snapshot_of(const std::map<std::string, std::vector<Log>>& topics,
                                   const std::vector<std::string>& compacted);

}  // namespace samesink::kafka
