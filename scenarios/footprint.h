#pragma once

#include <map>
#include <string>

#include "scenarios/effect.h"

namespace samesink {

/// What a stretch of one run touches, for telling whether another run's event could be swapped with it unnoticed.
class Footprint {
 public:
  void add(const Effect& effect);

  /// False only if the order of `effect` and everything added cannot matter.
  [[nodiscard]] bool conflicts_with(const Effect& effect) const;

 private:
  /// From a path, a folder's listing or a server to whether it is changed, as opposed to only looked at.
  std::map<std::string, bool> touched_;
};

}  // namespace samesink
