#include "scenarios/point_finder.h"

#include "adapters/base/text.h"

namespace samesink {

bool PointFinder::matches(int run, const Effect& effect) const {
  return advance_.until && run == advance_.run && (!advance_.counts || advance_.counts(effect)) &&
         glob_matches(advance_.until->glob, effect.label);
}

bool PointFinder::is_at(When when, int run, const Effect& effect) const {
  return advance_.until && advance_.until->when == when && matched_ + 1 == advance_.until->nth && matches(run, effect);
}

bool PointFinder::passes(int run, const Effect& effect) {
  return matches(run, effect) && ++matched_ == advance_.until->nth && advance_.until->when != When::kBefore;
}

}  // namespace samesink
