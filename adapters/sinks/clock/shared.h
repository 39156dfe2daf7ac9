#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

// What samesink and the library that it loads into a server agree on.

namespace samesink::clock {

/// Holds the number of a descriptor. That file is the library itself, and then one last page.
inline constexpr const char* kDescriptorVariable = "SAMESINK_CLOCK_FD";

inline constexpr std::size_t kPageSize = 4096;

/// The start of the last page: how many nanoseconds the server's clock is ahead.
using Offset = std::atomic<std::int64_t>;
static_assert(Offset::is_always_lock_free);

}  // namespace samesink::clock
