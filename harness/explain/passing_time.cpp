// A day that passes, or a key that expires.

#include <fmt/core.h>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

/// Whether a run wrote to a server whose keys can expire.
bool uses_expiring_store(const Clues& clues) {
  return clean_run_does(clues, [&](const Effect& effect) {
    return clues.lasts(effect) && clues.sink_is(effect.sink, &SinkType::Traits::evicts);
  });
}

}  // namespace

// Shrinking keeps a day's delay or an eviction only if the trial passes without it.
std::optional<Diagnosis> diagnose_time(const Clues& clues) {
  // A day also outlasts many a TTL, and a repeat does not show which of the two is to blame.
  const bool may_have_expired = clues.applied_twice() && uses_expiring_store(clues);
  if (clues.has({Fault::kClock}) && clues.evidence.is_minimal && !may_have_expired) {
    return Diagnosis{"wall-clock", "wall clock",
                     "What a run does depends on the day on which it runs, and a retry may come after midnight.",
                     "Take the date from the batch or from an argument, not from the clock."};
  }
  if (clues.has({Fault::kEvict}) && clues.evidence.is_minimal && clues.applied_twice()) {
    return Diagnosis{
        "expiring-dedup-key", "expiring dedup key",
        fmt::format("Only a key with a TTL keeps a record from reaching {} twice, and such a key can go at any time.",
                    clues.table),
        "Make the write itself idempotent, and let the cache only save work."};
  }
  return std::nullopt;
}

}  // namespace samesink
