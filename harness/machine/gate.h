#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "harness/engine/machine.h"
#include "harness/machine/runs.h"
#include "harness/machine/service/service.h"
#include "harness/machine/under_way.h"
#include "harness/machine/workspace/torn_write.h"
#include "scenarios/point_finder.h"

namespace samesink {

/// What the gate tells the stores that runs touch.
class Stores {
 public:
  virtual ~Stores() = default;
  /// The run's next event is about to be considered. Returns whether that changed a file.
  virtual bool prepare_for(int run) = 0;
  /// Says what an event is to the sinks, such as the one that owns its file.
  virtual void describe(Call& call) = 0;
  /// Whether a mapped file may have changed since the last call.
  virtual bool mappings_changed() = 0;
  /// The call may be made at any time from now on.
  virtual void expect(const Call& call) = 0;
  /// It is made now.
  virtual void before(const Call& call) = 0;
  virtual void after(const Call& done) = 0;
  /// Called every few milliseconds. Throws if the runs must not go on.
  virtual void check() = 0;
};

/// Drives the one run of an attempt, or the two of a race. When it is destroyed none of their processes is alive, and
/// their requests are dropped.
///
/// Calls from the tracer and requests from the proxies wait in their run's queue, and start one at a time. In a race
/// only one run's queue moves. The turn passes when the moving run waits for the other, and if they keep waiting for
/// each other both move freely. Between the calls of its methods, no queue moves and no run's time counts.
class EffectGate {
 public:
  EffectGate(Surroundings& around, Requests& requests, Stores& stores, Service& service);
  EffectGate(const EffectGate&) = delete;
  EffectGate& operator=(const EffectGate&) = delete;
  ~EffectGate() { requests_.close(); }

  void add(int run, Launch launch) { runs_.add(run, std::move(launch)); }
  [[nodiscard]] bool is_alive(int run) { return runs_[run].alive; }
  // For a service that has gone quiet.
  void resume(int run);
  void stop(int run);
  /// Returns the event at the point, if it came.
  [[nodiscard]] std::optional<Effect> advance(const Advance& advance);

  // For the run that stands at a point.

  void fail(int code);
  // As the kinds of `Answer` say.
  void refuse();
  void hold();
  void release_held();
  void defer(int changes);
  /// Cuts the write that has just happened, if it can be. Returns what would make it whole again.
  std::function<void()> tear();
  void signal(Signal signal);

  [[nodiscard]] bool is_over() const { return !runs_.any_left() && !runs_.any_quiet(); }
  /// A request or call is stuck where it went, and may take effect at any moment.
  [[nodiscard]] bool has_events_under_way() const { return !under_way_.empty(); }
  /// Since the last call.
  [[nodiscard]] Seen take_seen() { return std::exchange(seen_, {}); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kTick{5};

  // What arrives, and time: gate.cpp.
  void on_stop(Stop stop);
  void on_return(const UnderWay::Test& is_it, long result, Requests::Ticket ticket);
  void on_message(const Requests::Ticket& ticket);
  void on_blocked(int run);
  void end(int run, Ending::Kind kind);
  /// After a run has ended or gone quiet.
  void pass_turn(int run);
  void terminate(int run, Ending::Kind kind);
  void tick(std::chrono::nanoseconds waited);
  void tick_moving(int index, std::chrono::nanoseconds waited);
  /// Returns whether that has ended it, or it has gone quiet.
  bool tend_service(int index, std::chrono::nanoseconds waited, bool at_rest);
  [[nodiscard]] Held take_standing();

  // One event's way through: gate_events.cpp.
  /// Lets a call go unless it must wait for its turn. Returns whether it must.
  [[nodiscard]] bool screen(Held& held);
  void move_queues();
  void admit(Held held);
  /// Whether a look only repeats the run's last. Marks one that goes on with it.
  [[nodiscard]] bool repeats_look(Held& held);
  void launch(Held held);
  void conclude(Held held);
  void on_lock_taken(const Held& held);
  /// Its event is the point.
  void stand(Held held);
  void release(const Held& held);
  void record(Event event);

  // Failures that last: gate_failures.cpp.
  struct Blackout {
    std::string sink;
    std::map<Digest, std::size_t> refusals;  ///< Of each request.
    bool backs_off = false;                  ///< Its next sleep follows a refusal.
    std::chrono::nanoseconds rested{};
  };
  struct Deferred {
    Held request;
    int changes_left = 0;
  };

  void refuse_in_blackout(const Held& held);
  /// Returns whether the run has been killed for waiting.
  bool tick_failures(int index, std::chrono::nanoseconds waited);
  void count_for_deferred(const Effect& done);
  void apply_deferred();

  Requests& requests_;
  Stores& stores_;
  Service& service_;
  Alarm alarm_{kTick};
  Tracer tracer_;
  Runs runs_{tracer_};
  UnderWay under_way_;

  PointFinder finder_;
  bool awaits_looks_ = false;  ///< A look must be over before the next event starts.
  std::optional<Effect> reached_;
  int standing_ = 0;  ///< The run that has reached it.
  std::optional<TornWrite> tear_;

  std::optional<Blackout> blackout_;
  std::optional<Deferred> deferred_;
  std::chrono::nanoseconds held_for_{};  ///< A straggler.
  bool stalled_ = false;                 ///< Its run can go no further.
  std::set<std::string> sink_sockets_;
  std::size_t changes_ = 0;  ///< A call that was decoded before the last of these may now mean something else.
  std::size_t events_ = 0;
  std::chrono::nanoseconds since_tick_{0};
  Clock::time_point last_tick_ = Clock::now();
  Seen seen_;
};

}  // namespace samesink
