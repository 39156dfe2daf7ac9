#include "harness/machine/service/lull.h"

#include "scenarios/labels.h"

namespace samesink {

Lull::Sign Lull::note(const Event& event) {
  const Effect& effect = event.effect;
  const std::string family = family_of(effect.label);
  repeats_ = polling_.insert(family).second ? 0 : repeats_ + 1;
  const bool changes = !effect.is_look() && effect.op != Op::kSync && !effect.reads_only && !effect.session_only;
  if (event.fate != Event::Fate::kDone || !changes || (effect.sink.empty() && effect.op != Op::kRequest)) {
    return Sign::kRoutine;
  }
  return changes_.insert(family).second ? Sign::kNew : Sign::kRepeated;
}

void Lull::end() {
  length_ = {};
  polling_.clear();
  repeats_ = 0;
}

}  // namespace samesink
