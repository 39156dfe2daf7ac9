#include "harness/trial/striker.h"

#include <fmt/core.h>

#include <cerrno>

#include "scenarios/text.h"

namespace samesink {
namespace {

constexpr int kGatewayTimeout = 504;

/// A 504 comes after the request was applied, though a scenario file says `at` for every status.
When moment_of(const Strike& strike, const Point& point) {
  return strike.fault == Fault::kHttpError && strike.code == kGatewayTimeout ? When::kAfter : point.when;
}

Order switch_runs(When when) { return {Order::Kind::kYield, 0, "paused " + name_of(when)}; }

}  // namespace

bool can_strike(Fault fault, const Effect& effect, const Spec& spec) {
  const bool to_sink = effect.op == Op::kRequest && !effect.sink.empty();
  switch (fault) {
    case Fault::kLostAck:
      return to_sink;
    case Fault::kHttpError:
      return to_sink && spec.sinks[spec.sink_index(effect.sink)]->traits().http;
    case Fault::kOutage:
      return to_sink || effect.changes_file();
    default:
      return stops_at_looks(fault) || !effect.is_look();
  }
}

Striker::Striker(const Strike& strike, const Spec& spec, std::function<bool()> bring_next)
    : strike_(strike), spec_(spec), bring_next_(std::move(bring_next)) {}

Sight Striker::sight() const {
  if (strike_.fault == Fault::kLostAck || strike_.fault == Fault::kHttpError) {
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
    return try_delivery(run, When::kBefore);
  }
  if (is_due(When::kDuring) && Tear::is_possible(call.effect)) {
    tear_.emplace(call);
  }
  return is_due(When::kBefore) ? strike(call) : Order{};
}

Order Striker::after(int run, const Call& call) {
  if (!matches(run, call.effect)) {
    return try_delivery(run, When::kAfter);
  }
  if (tear_ && Tear::is_possible(call.effect)) {
    tear_->apply(call.effect.size);
  }
  if (is_due(When::kAfter) || is_due(When::kDuring)) {
    return strike(call);
  }
  ++matched_;
  return {};
}

Order Striker::try_delivery(int run, When when) {
  if (!delivery_pending_ || !bring_next_()) {
    return {};
  }
  delivery_pending_ = false;
  if (strike_.fault == Fault::kOverlap) {
    return run == 0 ? switch_runs(when) : Order{};
  }
  return {.mark = "next batch arrives " + name_of(when)};
}

Order Striker::strike(const Call& call) {
  const When when = moment_of(strike_, strike_.points[labels_.size()]);
  delivery_pending_ = delivery_pending_ || (labels_.empty() && brings_next_delivery(strike_.fault));
  labels_.push_back(call.effect.label);
  matched_ = 0;
  // A look goes on until the run does something else, and the delivery waits for that.
  const bool look_under_way = strike_.fault == Fault::kArrive && when == When::kAfter && call.effect.op >= Op::kRead;
  Order arrival = look_under_way ? Order{} : try_delivery(0, when);
  switch (strike_.fault) {
    case Fault::kKill:
      return {Order::Kind::kKill, 0, "killed " + name_of(when)};
    case Fault::kPowerLoss:
      return {Order::Kind::kKill, 0, "power lost " + name_of(when)};
    case Fault::kTerminate:
      return {Order::Kind::kTerminate, 0, "SIGTERM " + name_of(when)};
    case Fault::kLostAck:
      return {Order::Kind::kFail, 0, "reply lost after"};
    case Fault::kHttpError:
      return {Order::Kind::kFail, strike_.code,
              fmt::format("answered {} {}", strike_.code, when == When::kAfter ? "after" : "instead of")};
    case Fault::kOutage:
      if (call.effect.op == Op::kRequest) {
        return {Order::Kind::kFail, 0, "connection lost before"};
      }
      return {Order::Kind::kFail, strike_.code, strike_.code == EIO ? "EIO instead of" : "ENOSPC instead of"};
    case Fault::kArrive:
      return arrival;
    case Fault::kOverlap:
      // The second run starts on its delivery, which may have to wait for a lock.
      return labels_.size() == 1 ? arrival : switch_runs(when);
    default:
      return switch_runs(when);
  }
}

}  // namespace samesink
