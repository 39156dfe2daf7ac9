// Saves an interpreter's start. CPython is forked from a process that has imported the installed libraries, and a JVM
// gets options that suit a short life.
//
// That is sound while those imports touch no store, leave no thread or open file, and read nothing that differs between
// runs. The machine leaves to each run the modules that do. What it cannot see, such as a value that a library took
// from the clock, a warm clean run shows: it must make the effects of the cold ones, and end as they do.

#include <fmt/core.h>

#include "harness/engine/reductions/reduction.h"

namespace samesink {
namespace {

std::string differs_from_cold(const Attempt& attempt) {
  if (attempt.warm.made > 0 && !attempt.uncaptured.empty()) {
    return fmt::format("a run changed {}, which an import could have read unseen", *attempt.uncaptured.begin());
  }
  return attempt.warm.breach;
}

}  // namespace

Reduction warm_start_reduction() { return {.name = "warm-start", .starts_warm = true, .breach = differs_from_cold}; }

}  // namespace samesink
