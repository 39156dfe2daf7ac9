#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harness/machine/held.h"

namespace samesink {

/// The events that have started and not ended. Only the latest can keep others from starting: the rest are waiting in
/// the kernel or in a server.
class UnderWay {
 public:
  using Test = std::function<bool(const Held&)>;

  [[nodiscard]] bool empty() const { return under_way_.empty(); }

  /// The event that keeps others from starting, or null.
  [[nodiscard]] const Held* holder() const { return closed_ ? &under_way_.back() : nullptr; }

  void enter(Held held);
  /// The holder is waiting for something else, so others may start.
  void open() { closed_ = false; }
  /// The run's events go on into its next step.
  void carry_over(int run);
  /// Ends the events that pass `is_over`, and returns the first of them.
  std::optional<Held> leave(const Test& is_over);

 private:
  std::vector<Held> under_way_;
  bool closed_ = false;
};

}  // namespace samesink
