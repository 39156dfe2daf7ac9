#pragma once

#include <cstdint>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/compare/snapshot.h"
#include "scenarios/record.h"

namespace samesink {

/// Finds the records that no pipeline could tell apart or put in order. A tie too many only leaves a schedule
/// untried, while one too few is a false alarm, so values that may be equal are taken to be.
class Ties {
 public:
  /// Takes the next record. `order` is absent where there is no `order_by`.
  void add(const Row& key, const Value& order);

  /// Sets `tie` and `version_of` on the records, which are in the order of the calls to `add`.
  void mark_ties(std::vector<Record>& records);

  /// Sets `has_twin` instead, for an input whose whole records were given as keys.
  void mark_twins(std::vector<Record>& records);

 private:
  struct Entry {
    Digest key;
    std::uint64_t order = 0;
    std::uint32_t index = 0;
    char notation = 0;  ///< Of the order; two values in different notations cannot be compared.

    auto operator<=>(const Entry&) const = default;
  };

  std::vector<Entry> entries_;
};

}  // namespace samesink
