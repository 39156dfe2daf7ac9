#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adapters/base/toml_table.h"
#include "scenarios/action.h"
#include "scenarios/draw.h"
#include "scenarios/effect.h"
#include "scenarios/moves.h"
#include "scenarios/scenario.h"
#include "scenarios/schedules.h"

namespace samesink {

/// What decides whether a fault can apply to a pipeline.
struct PipelineShape {
  const Dataset& data;
  bool input_accumulates = false;
  bool has_server = false;
  bool has_http = false;
  bool sends_requests = false;  ///< The clean run did, to a sink.
  bool sends_http = false;
  bool sends_batches = false;
  bool has_expiring_keys = false;
  bool has_groups = false;   ///< A sink has groups of consumers.
  bool joins_group = false;  ///< The clean run works as a member of one.
  bool is_service = false;
  bool all_input_accumulates = false;  ///< So a later run can take up what an earlier one left.
  bool has_log = false;
  bool delivers_to_sql_server = false;
  bool has_company = false;   ///< The clean run works in several threads, children or requests at once.
  std::string unmoved_clock;  ///< Whose clock keeps real time, if any does.
};

/// How a fault changes what is delivered and run. It has either `list`, or `move_one` and `sweep`.
struct Scheduling {
  bool (*is_in)(const Scenario&, const Irregularities&) = nullptr;
  /// Offers every trial that it has.
  void (*list)(Planner&) = nullptr;
  /// Offers the trial, if there is one, that takes a single record `distance` steps on.
  void (*move_one)(Planner&, RecordId, std::size_t distance) = nullptr;
  /// Offers trials that move every record that may be moved.
  void (*sweep)(Planner&) = nullptr;
  /// Makes one random edit to at most `size` records. The result need not be fair.
  void (*disturb)(Scenario&, std::size_t size, Draw&) = nullptr;
  bool starts_afresh = false;  ///< That edit undoes any that came before it.
};

/// One event of a fault-free attempt, as a place to strike.
struct Site {
  const Effect& effect;
  bool is_first = false;
  bool is_last = false;
};

/// One way to strike at a site.
struct Opening {
  When when = When::kBefore;
  int code = 0;
};

/// For a fault that strikes between events: before each, and after the last.
[[nodiscard]] inline std::vector<Opening> between_events(const Site& site) {
  return site.is_last ? std::vector<Opening>{{When::kBefore}, {When::kAfter}} : std::vector<Opening>{{When::kBefore}};
}

/// The `moments` of a fault that takes an effect's place.
[[nodiscard]] inline std::map<std::string, When> only_before() {
  return {{"at", When::kBefore}, {"before", When::kBefore}};
}

/// An injection in its place.
struct Target {
  const Injection& injection;
  Start first;  ///< How run A was started.

  /// Lets the run that its `index`th point stops move until then.
  [[nodiscard]] Advance advance_to(std::size_t index) const;
};

/// For a fault that makes one effect, or its reply, fail with the injection's code.
inline void inject_failure(const Target& target, std::vector<Action>& actions) {
  actions.emplace_back(target.advance_to(0));
  actions.emplace_back(Answer{Answer::Kind::kFail, target.injection.code});
}

/// How a fault happens at a point of a run.
struct AtPoint {
  enum class Reach { kRequests, kEffects, kLooks };
  Reach reach = Reach::kEffects;
  /// What decides the trial's future, which is all that a reduction needs to know of a fault.
  enum class Nature {
    kCrash,         ///< The state that the run leaves.
    kPowerCut,      ///< That, less what was not synced.
    kFailure,       ///< The code that meets the error.
    kSignal,        ///< Where the pipeline's own code stands.
    kInterleaving,  ///< The order of the run's events and another's.
    kOvertaking,    ///< What the run's other threads do meanwhile.
  };
  Nature nature = Nature::kFailure;
  /// Narrows the reach. A point's `nth` counts only the events that are left.
  bool (*can_strike)(const Effect&) = nullptr;
  bool races = false;                 ///< Two runs at once, with a point for each switch.
  bool brings_next_delivery = false;  ///< Makes the next step's delivery at its first point.

  bool switches_back = true;  ///< A race may go back to run A before run B has ended.
  bool ends_step = false;     ///< No retry follows.
  bool lasts = false;         ///< Until its attempt ends.
  /// The keys that place it in a scenario file, and the moment that each means.
  std::map<std::string, When> moments = {{"before", When::kBefore}, {"after", When::kAfter}, {"at", When::kBefore}};
  /// The key of its `Injection::code`, if it has one. `write_code` gives a TOML value, or nothing for the default.
  std::string code_key;
  int (*read_code)(const TomlTable&) = nullptr;
  std::string (*write_code)(int code) = nullptr;
  /// Whether this code strikes after the effect, whatever its point says.
  bool (*comes_after)(int code) = nullptr;

  std::vector<Opening> (*openings)(const Site&) = nullptr;
  /// Adds what is done to the attempt once run A has started. Whatever is alive after that runs to its end.
  void (*inject)(const Target&, std::vector<Action>&) = nullptr;
  /// For the timeline: "killed after".
  std::string (*mark)(const Effect&, When, int code) = nullptr;
};

/// How a fault befalls a step's delivery, or the stores after it. Such a fault has a `Scheduling` too.
struct AtStep {
  /// From the step's key of the fault's name, and back to a TOML value. Nothing if the key says that it is absent.
  std::optional<int> (*read)(const TomlTable& step) = nullptr;
  std::string (*write)(int value) = nullptr;
  /// What it needs and the step lacks: "needs a step after it". Empty if nothing.
  std::string (*why_misplaced)(const Scenario&, std::size_t step, int value) = nullptr;
  void (*rearrange)(std::vector<Move>& moves, std::size_t step, int value) = nullptr;

  /// For the story. Any line may be empty.
  struct Lines {
    std::string at_delivery;
    std::string after_step;
    std::string before_extra_run;
  };
  Lines (*tell)(int value) = nullptr;
};

/// For a fault with an `AtStep`, which can have any value from 0 to `kValues` - 1 in any step where it is in place.
template <Fault kFault, int kValues>
[[nodiscard]] Scheduling at_each_step() {
  return {.is_in =
              [](const Scenario& scenario, const Irregularities&) {
                return std::ranges::any_of(scenario.steps,
                                           [](const Step& step) { return step.step_faults.contains(kFault); });
              },
          .list =
              [](Planner& planner) {
                for (std::size_t step = 0; step < planner.steps(); ++step) {
                  for (int value = 0; value < kValues; ++value) {
                    planner.offer([&](Scenario& scenario) { scenario.steps[step].step_faults[kFault] = value; });
                  }
                }
              },
          .disturb =
              [](Scenario& scenario, std::size_t, Draw& draw) {
                Step& step = scenario.steps[draw.below(scenario.steps.size())];
                step.step_faults[kFault] = static_cast<int>(draw.below(kValues));
              }};
}

/// Whether the step makes a delivery of its own, with records, when its turn comes.
[[nodiscard]] inline bool delivers_in_turn(const Scenario& scenario, std::size_t step) {
  return !scenario.steps[step].records.empty() && (step == 0 || !scenario.steps[step - 1].brings_next_delivery());
}

// The `why_skipped` of several faults.
[[nodiscard]] std::string why_no_request(const PipelineShape& shape);
[[nodiscard]] std::string why_no_log(const PipelineShape& shape);
[[nodiscard]] std::string why_no_second_batch(const PipelineShape& shape);
[[nodiscard]] std::string why_no_later_run_takes_over(const PipelineShape& shape);

/// For a fault whose trials are made of another's points.
struct BuildsOn {
  Fault fault = Fault::kKill;
  void (*prepare)(Step&) = nullptr;       ///< Changes the step that is struck.
  bool twice = false;                     ///< Strikes the retry too.
  std::optional<Injection> before_retry;  ///< Is also tried in the retry after every first strike.
  bool mixes = false;                     ///< Also draws trials that hold several of the other faults.
};

/// All that sets one fault apart. Each is made by a file in this folder, and listed in registry.cpp.
struct FaultType {
  std::string name;
  bool on_by_default = false;
  bool needs_records = false;
  /// Why it cannot apply; empty if it can.
  std::string (*why_skipped)(const PipelineShape&) = nullptr;
  std::optional<Scheduling> scheduling;
  std::optional<AtPoint> at_point;
  std::optional<AtStep> at_step;
  std::optional<BuildsOn> builds_on;
};

/// In the order of `Fault`.
[[nodiscard]] const std::vector<FaultType>& fault_types();

[[nodiscard]] inline const FaultType& type_of(Fault fault) { return fault_types().at(static_cast<std::size_t>(fault)); }

/// Whether an event is one at which `fault` can happen. A point's `nth` counts only those.
[[nodiscard]] bool can_strike(Fault fault, const Effect& effect);

// These two require a fault of their kind.
[[nodiscard]] const Scheduling& scheduling_of(Fault fault);
[[nodiscard]] const AtPoint& at_point_of(Fault fault);

}  // namespace samesink
