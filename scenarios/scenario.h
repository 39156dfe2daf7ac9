#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "scenarios/dataset.h"
#include "scenarios/fault.h"

namespace samesink {

enum class When { kBefore, kDuring, kAfter };

[[nodiscard]] std::string name_of(When when);

/// A moment in a run: around the `nth` event whose label matches `glob`.
struct Point {
  When when = When::kAfter;
  std::string glob;
  std::size_t nth = 0;  ///< From 1; 0 stands for every match, each in a trial of its own.

  bool operator==(const Point&) const = default;
};

/// A fault at a point of one attempt.
struct Injection {
  Fault fault = Fault::kKill;
  /// One, or a race's switches. They stop the two runs in turn, and count events from the switch before.
  std::vector<Point> points;
  int code = 0;        ///< Which way the fault strikes, such as an `http-error`'s status or an `outage`'s errno.
  bool joins = false;  ///< It strikes the attempt of the injection before it, and counts events from that one's point.

  bool operator==(const Injection&) const = default;
};

struct Step {
  std::uint32_t batch = 1;  ///< Whose label and run id.
  RecordIds records;
  bool rerun = false;                 ///< Runs the step before it again, and delivers nothing.
  bool evict = false;                 ///< Keys with a TTL vanish first.
  bool clock = false;                 ///< A day passes: after its first injection, or before the step if it has none.
  std::vector<Injection> injections;  ///< For successive attempts.
  std::map<Fault, int> step_faults;   ///< Those that befall its delivery or its stores, each with its value.

  [[nodiscard]] bool has_injection(Fault fault) const;
  /// The next step's run is its run B.
  [[nodiscard]] bool overlaps_next() const;
  [[nodiscard]] bool brings_next_delivery() const;
  /// SAMESINK_RUN_ID.
  [[nodiscard]] std::string run_id() const;
  bool operator==(const Step&) const = default;
};

/// One trial, written down.
struct Scenario {
  std::shared_ptr<const Dataset> data;
  std::vector<Step> steps;
  bool recut = false;  ///< Its batches are cut afresh, so no record is early or late.
};

/// Every record once, in order, in its own batch.
[[nodiscard]] Scenario clean_scenario(std::shared_ptr<const Dataset> data);

/// The clean run that `scenario` is judged against: the records that it delivers, each in its own batch.
[[nodiscard]] Scenario reference_of(const Scenario& scenario);

/// In the source's order.
[[nodiscard]] RecordIds distinct_records(const Scenario& scenario);

/// Whether a step delivers nothing but what an earlier step of the same batch delivered.
[[nodiscard]] bool is_replay(const Scenario& scenario, std::size_t step);

/// The ways in which a scenario's deliveries depart from the clean run's.
struct Irregularities {
  bool replayed = false;
  bool copied = false;
  bool disordered = false;
  bool late = false;
  bool recut = false;
};

/// The faults that it holds, in the order of `Fault`.
[[nodiscard]] std::vector<Fault> faults_of(const Scenario& scenario);

/// As a report names them: a second kill counts again, and the rerun that carries a clock or an eviction does not.
[[nodiscard]] std::vector<Fault> reported_faults(const Scenario& scenario);

[[nodiscard]] Scenario with_injection(Scenario scenario, std::size_t step, Injection injection);

/// The step whose delivery is the latest at `step`: itself, unless it is a rerun.
[[nodiscard]] const Step& delivering_step(const Scenario& scenario, std::size_t step);

/// The first step whose records a log holds at `step`: the one after its latest rotation.
[[nodiscard]] std::size_t first_step_in_log(const Scenario& scenario, std::size_t step);

/// Why it cannot be run, or empty.
[[nodiscard]] std::string malformation_of(const Scenario& scenario);

[[nodiscard]] Digest digest_of(const Scenario& scenario);

}  // namespace samesink
