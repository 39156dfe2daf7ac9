#pragma once

#include <chrono>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/sinks/redis/client.h"
#include "adapters/sinks/redis/keyspace.h"

namespace samesink::redis {

/// The digest of `keys` and of their streams' consumer groups, free of what the clock put there. A stream id made
/// since `started` counts by its place in the stream, and a time to live only as none, short or long.
[[nodiscard]] Digest fingerprint(Client& client, const std::vector<Key>& keys,
                                 std::chrono::system_clock::time_point started);

}  // namespace samesink::redis
