#pragma once

#include <vector>

#include "adapters/compare/snapshot.h"
#include "adapters/sinks/redis/keyspace.h"

namespace samesink::redis {

/// One table for each key.
[[nodiscard]] Snapshot snapshot_of(const std::vector<Key>& keys);

}  // namespace samesink::redis
