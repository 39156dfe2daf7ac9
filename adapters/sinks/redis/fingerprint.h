#pragma once

#include <chrono>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/sinks/redis/client.h"
#include "adapters/sinks/redis/keyspace.h"

namespace samesink::redis {

/// From a server's start until now, by its own clock.
struct Lifetime {
  std::chrono::system_clock::time_point start;
  std::chrono::system_clock::time_point now;
};

/// The digest of `keys` and of their streams' consumer groups, free of what the clock put there. A stream id from
/// within `lifetime` counts by its place in the stream, and a time to live only by its order of size.
[[nodiscard]] Digest fingerprint(Client& client, const std::vector<Key>& keys, const Lifetime& lifetime);

}  // namespace samesink::redis
