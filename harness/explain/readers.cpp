// What readers see while a run is under way.

#include <fmt/core.h>

#include "harness/explain/clues.h"

namespace samesink {

std::optional<Diagnosis> diagnose_exposure(const Clues& clues) {
  if (clues.first.symptom != Symptom::kExposed) {
    return std::nullopt;
  }
  return Diagnosis{"published-in-parts", "published in parts",
                   fmt::format("What belongs together is made visible a part at a time, and a reader can look {}.",
                               clues.first.moment),
                   "Make it one transaction, or build the result aside and swap it in with one rename."};
}

}  // namespace samesink
