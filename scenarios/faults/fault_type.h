#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adapters/base/toml_table.h"
#include "scenarios/draw.h"
#include "scenarios/effect.h"
#include "scenarios/order.h"
#include "scenarios/scenario.h"
#include "scenarios/schedules.h"

namespace samesink {

/// What decides whether a fault can apply to a pipeline.
struct PipelineShape {
  const Dataset& data;
  bool input_accumulates = false;
  bool has_server = false;
  bool has_http = false;
  bool has_expiring_keys = false;
  std::function<std::string()> why_clock_cannot_shift;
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
};

/// One event of a fault-free attempt, as a place to strike.
struct Site {
  const Effect& effect;
  bool is_first = false;
  bool is_last = false;
  bool synced = false;         ///< A write that is durable when it returns.
  bool starts_afresh = false;  ///< The state before it may differ from that after the previous effect.
  bool sees_delivery = false;  ///< It could tell whether the next batch has landed.
  /// Of what a kill would leave at each moment, where that is known.
  std::optional<Digest> before;
  std::optional<Digest> during;
  std::optional<Digest> after;

  /// Most flaws show just after a commit or a rename.
  [[nodiscard]] bool publishes() const { return effect.commits || effect.op == Op::kRename; }
};

/// One way to strike at a site.
struct Opening {
  When when = When::kBefore;
  int code = 0;
  /// Equal for openings that lead to the same trial from here on. Nothing if that is not known.
  std::optional<Digest> sameness;
  bool likely = false;  ///< Tried before the others.
};

/// For a fault that strikes between events: before the site, unless it is `passed_over`, and always at both ends of the
/// attempt.
[[nodiscard]] inline std::vector<Opening> gaps_at(const Site& site, bool passed_over) {
  std::vector<Opening> openings;
  if (!passed_over || site.is_first) {
    openings.push_back({.when = When::kBefore});
  }
  if (site.is_last) {
    openings.push_back({.when = When::kAfter, .likely = site.publishes()});
  }
  return openings;
}

/// How a fault happens at a point of a run.
struct AtPoint {
  enum class Reach { kRequests, kEffects, kLooks };
  Reach reach = Reach::kEffects;
  /// Narrows the reach. A point's `nth` counts only the events that are left.
  bool (*can_strike)(const Effect&, bool to_http_sink) = nullptr;
  bool races = false;                 ///< Two runs at once, with a point for each switch.
  bool brings_next_delivery = false;  ///< Makes the next step's delivery at its first point.

  /// The keys that place it in a scenario file, and the moment that each means.
  std::map<std::string, When> moments = {{"before", When::kBefore}, {"after", When::kAfter}, {"at", When::kBefore}};
  /// The key of its `Injection::code`, if it has one. `write_code` gives a TOML value, or nothing for the default.
  std::string code_key;
  int (*read_code)(const TomlTable&) = nullptr;
  std::string (*write_code)(int code) = nullptr;
  /// Whether this code strikes after the effect, whatever its point says.
  bool (*comes_after)(int code) = nullptr;

  /// Asked for each site of an attempt in turn. `epoch` is its own counter, from 0, for building a `sameness`.
  std::vector<Opening> (*openings)(const Site&, std::uint64_t& epoch) = nullptr;
  Order (*order)(const Effect&, When, int code) = nullptr;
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
};

/// In the order of `Fault`.
[[nodiscard]] const std::vector<FaultType>& fault_types();

[[nodiscard]] inline const FaultType& type_of(Fault fault) { return fault_types().at(static_cast<std::size_t>(fault)); }

// These two require a fault of their kind.
[[nodiscard]] const Scheduling& scheduling_of(Fault fault);
[[nodiscard]] const AtPoint& at_point_of(Fault fault);

}  // namespace samesink
