#include "harness/trial/striker.h"

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

When moment_of(const Injection& strike, const Point& point) {
  const AtPoint& at_point = at_point_of(strike.fault);
  return at_point.comes_after != nullptr && at_point.comes_after(strike.code) ? When::kAfter : point.when;
}

}  // namespace

bool can_strike(Fault fault, const Effect& effect, const Spec& spec) {
  const bool to_sink = effect.op == Op::kRequest && !effect.sink.empty();
  const AtPoint& at_point = at_point_of(fault);
  const bool in_reach =
      at_point.reach == AtPoint::Reach::kRequests ? to_sink : stops_at_looks(fault) || !effect.is_look();
  return in_reach && (at_point.can_strike == nullptr ||
                      at_point.can_strike(effect, to_sink && spec.sink(effect.sink).traits().http));
}

Striker::Striker(const Injection& strike, const Spec& spec, std::function<bool()> bring_next)
    : strike_(strike), spec_(spec), bring_next_(std::move(bring_next)) {}

Sight Striker::sight() const {
  if (at_point_of(strike_.fault).reach == AtPoint::Reach::kRequests) {
    return Sight::kGuard;
  }
  return stops_at_looks(strike_.fault) ? Sight::kLooks : Sight::kEffects;
}

bool Striker::matches(int run, const Effect& effect) const {
  // A race's switches stop the two runs in turn.
  return !reached() && labels_.size() % 2 == static_cast<std::size_t>(run) &&
         can_strike(strike_.fault, effect, spec_) && glob_matches(strike_.points[labels_.size()].glob, effect.label);
}

bool Striker::is_due(When when) const {
  const Point& point = strike_.points[labels_.size()];
  return matched_ + 1 == point.nth && moment_of(strike_, point) == when;
}

Order Striker::before(int run, const Call& call) {
  tear_.reset();
  if (!matches(run, call.effect)) {
    return try_delivery(run, call.effect, When::kBefore);
  }
  if (is_due(When::kDuring) && call.effect.can_be_torn()) {
    tear_.emplace(call);
  }
  return is_due(When::kBefore) ? strike(call) : Order{};
}

Order Striker::after(int run, const Call& call) {
  if (!matches(run, call.effect)) {
    return try_delivery(run, call.effect, When::kAfter);
  }
  if (tear_ && call.effect.can_be_torn()) {
    tear_->apply(call.effect.size);
  }
  if (is_due(When::kAfter) || is_due(When::kDuring)) {
    return strike(call);
  }
  ++matched_;
  return {};
}

Order Striker::try_delivery(int run, const Effect& effect, When when) {
  if (!delivery_pending_ || !bring_next_()) {
    return {};
  }
  delivery_pending_ = false;
  // A second run starts on its delivery, and needs no switch if it has the turn already.
  return run == 0 ? at_point_of(strike_.fault).order(effect, when, strike_.code) : Order{};
}

Order Striker::strike(const Call& call) {
  const When when = moment_of(strike_, strike_.points[labels_.size()]);
  const bool delivers = labels_.empty() && brings_next_delivery(strike_.fault);
  delivery_pending_ = delivery_pending_ || delivers;
  labels_.push_back(call.effect.label);
  matched_ = 0;
  // A look goes on until the run does something else, and an arrival waits for that.
  const bool look_under_way = !is_race(strike_.fault) && when == When::kAfter && call.effect.op >= Op::kRead;
  Order arrival = look_under_way ? Order{} : try_delivery(0, call.effect, when);
  return delivers ? arrival : at_point_of(strike_.fault).order(call.effect, when, strike_.code);
}

}  // namespace samesink
