#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harness/trial/held.h"
#include "harness/trial/policy.h"

namespace samesink {

/// The events that have started and not ended. Only the latest can keep others from starting: the rest are waiting in
/// the kernel or in a server.
class Turnstile {
 public:
  using Test = std::function<bool(const Held&)>;

  /// `policies` are told how many are left waiting whenever it opens.
  explicit Turnstile(const std::vector<Policy*>& policies) : policies_(policies) {}

  /// The event that keeps others from starting, or null.
  [[nodiscard]] const Held* holder() const { return closed_ ? &under_way_.back() : nullptr; }

  void enter(Held held);
  /// The holder is waiting for something else, so others may start.
  void open();
  /// Ends the events that pass `is_over`, and returns the first of them.
  std::optional<Held> leave(const Test& is_over);

 private:
  const std::vector<Policy*>& policies_;
  std::vector<Held> under_way_;
  bool closed_ = false;
};

}  // namespace samesink
