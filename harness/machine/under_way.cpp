#include "harness/machine/under_way.h"

#include <algorithm>

namespace samesink {

void UnderWay::enter(Held held) {
  under_way_.push_back(std::move(held));
  closed_ = true;
}

void UnderWay::carry_over(int run) {
  for (Held& held : under_way_) {
    held.call.effect.began_earlier |= held.run == run;
  }
}

std::optional<Held> UnderWay::leave(const Test& is_over) {
  const auto found = std::ranges::find_if(under_way_, is_over);
  if (found == under_way_.end()) {
    return std::nullopt;
  }
  Held first = *found;
  const bool stays_closed = closed_ && !is_over(under_way_.back());
  std::erase_if(under_way_, is_over);
  if (!stays_closed) {
    open();
  }
  return first;
}

}  // namespace samesink
