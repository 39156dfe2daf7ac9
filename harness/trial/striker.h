#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/machine/workspace/torn_write.h"
#include "harness/spec/spec.h"
#include "harness/trial/policy.h"
#include "scenarios/scenario.h"

namespace samesink {

/// Whether an event is one at which `fault` can happen. A point's `nth` counts only those.
[[nodiscard]] bool can_strike(Fault fault, const Effect& effect, const Spec& spec);

/// Makes one strike happen: it finds the strike's points in the stream of events, and gives the fault's order there.
class Striker : public Policy {
 public:
  /// `bring_next` makes the next step's delivery, for `arrive` and `overlap`, and is asked again at every later
  /// event until it succeeds.
  Striker(const Injection& strike, const Spec& spec, std::function<bool()> bring_next);

  [[nodiscard]] Sight sight() const override;
  [[nodiscard]] Order before(int run, const Call& call) override;
  [[nodiscard]] Order after(int run, const Call& call) override;

  [[nodiscard]] bool reached() const { return labels_.size() == strike_.points.size(); }
  /// Of the events at the points that it has reached.
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }
  [[nodiscard]] bool delivery_is_pending() const { return delivery_pending_; }

 private:
  [[nodiscard]] bool matches(int run, const Effect& effect) const;
  [[nodiscard]] bool is_due(When when) const;
  [[nodiscard]] Order strike(const Call& call);
  [[nodiscard]] Order try_delivery(int run, const Effect& effect, When when);

  const Injection& strike_;
  const Spec& spec_;
  std::function<bool()> bring_next_;
  std::size_t matched_ = 0;
  std::vector<std::string> labels_;
  std::optional<TornWrite> tear_;
  bool delivery_pending_ = false;
};

}  // namespace samesink
