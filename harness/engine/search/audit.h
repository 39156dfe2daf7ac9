#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "harness/engine/results.h"

namespace samesink {

/// A point that was not tried, since a trial at another stood for it.
struct MergedPoint {
  std::size_t step = 0;
  Injection injection;  ///< In place of that step's last.
  std::string reduction;
  bool core = false;
};

/// Keeps, for each account, a seeded and bounded sample of the trials that passed under reductions, cores first. They
/// are played again with none, and must pass again.
class Audits {
 public:
  struct Sample {
    Trial trial;
    std::string merged_by;  ///< Empty if it was itself played.
    bool is_cold = false;   ///< It audits the warm starts too.
  };

  Audits(std::uint64_t seed, bool quick) : seed_(seed), quick_(quick) {}

  void offer(const Trial& passed, std::optional<MergedPoint> merged);
  /// An account's sample, once. It does not depend on the order of the offers.
  [[nodiscard]] std::vector<Sample> take(const std::string& account);
  void clear() { accounts_.clear(); }

 private:
  struct Offers {
    std::map<std::tuple<bool, bool, std::uint64_t>, Sample> best;
    std::size_t merged_points = 0;
    bool taken = false;
  };

  std::uint64_t seed_;
  bool quick_;
  std::map<std::string, Offers> accounts_;
};

}  // namespace samesink
