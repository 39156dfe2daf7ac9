#include "scenarios/scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

Scenario in_own_batches(std::shared_ptr<const Dataset> data, const RecordIds& records) {
  std::map<std::uint32_t, RecordIds> batches;
  for (const RecordId id : records) {
    batches[data->record(id).batch].push_back(id);
  }
  if (batches.empty()) {
    batches[1];
  }
  Scenario scenario{.data = std::move(data)};
  for (auto& [batch, ids] : batches) {
    scenario.steps.push_back({.batch = batch, .records = std::move(ids)});
  }
  return scenario;
}

Irregularities irregularities_of(const Scenario& scenario) {
  Irregularities irregular;
  const Dataset& data = *scenario.data;
  std::vector<bool> delivered(data.size());
  std::uint32_t latest_batch = 0;
  for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
    const Step& step = scenario.steps[index];
    if (step.rerun) {
      continue;
    }
    if (is_replay(scenario, index)) {
      irregular.replayed = true;
      continue;
    }
    if (step.batch < latest_batch) {
      irregular.disordered = true;
    }
    if (step.records.empty() && data.size() > 0) {
      irregular.recut = true;
    }
    latest_batch = std::max(latest_batch, step.batch);
    std::vector<RecordId> latest(data.inputs().size());
    for (const RecordId id : step.records) {
      const std::uint32_t home = data.record(id).batch;
      if (delivered[id]) {
        irregular.copied = true;
      } else if (home != step.batch && (scenario.recut || home > step.batch)) {
        irregular.recut = true;
      } else if (home < step.batch) {
        irregular.late = true;
      } else if (std::exchange(latest[data.input_of(id)], id) > id) {
        irregular.disordered = true;
      }
      delivered[id] = true;
    }
  }
  return irregular;
}

bool can_share_an_attempt(const Injection& first, const Injection& second) {
  return !first.joins && at_point_of(first.fault).inject == inject_failure && !is_race(second.fault) &&
         !brings_next_delivery(second.fault);
}

std::string misplaced_fault_in(const Scenario& scenario, std::size_t step) {
  const std::vector<Injection>& injections = scenario.steps[step].injections;
  for (std::size_t index = 0; index < injections.size(); ++index) {
    const Injection& injection = injections[index];
    if (injection.joins && (index == 0 || !can_share_an_attempt(injections[index - 1], injection))) {
      return "only an outage, a lost-ack or an http-error can be followed in its attempt, and by no race or arrival";
    }
    if (ends_step(injection.fault) && (index + 1 < injections.size() || step + 1 == scenario.steps.size())) {
      return name_of(injection.fault) + " must be the last fault, and another step must follow";
    }
  }
  for (const auto& [fault, value] : scenario.steps[step].step_faults) {
    if (const std::string problem = type_of(fault).at_step->why_misplaced(scenario, step, value); !problem.empty()) {
      return name_of(fault) + " " + problem;
    }
  }
  return {};
}

}  // namespace

bool Step::has_injection(Fault fault) const { return std::ranges::count(injections, fault, &Injection::fault) > 0; }

std::string Step::run_id() const { return fmt::format("run-{:04}", batch); }

bool Step::overlaps_next() const {
  return std::ranges::any_of(injections, [](const Injection& injection) {
    return is_race(injection.fault) && samesink::brings_next_delivery(injection.fault);
  });
}

bool Step::brings_next_delivery() const {
  return std::ranges::any_of(injections, &samesink::brings_next_delivery, &Injection::fault);
}

std::string name_of(When when) {
  if (when == When::kDuring) {
    return "during";
  }
  return when == When::kBefore ? "before" : "after";
}

Scenario clean_scenario(std::shared_ptr<const Dataset> data) {
  RecordIds all(data->size());
  std::ranges::generate(all, [next = RecordId{0}]() mutable { return next++; });
  return in_own_batches(std::move(data), all);
}

Scenario reference_of(const Scenario& scenario) { return in_own_batches(scenario.data, distinct_records(scenario)); }

RecordIds distinct_records(const Scenario& scenario) {
  std::vector<bool> delivered(scenario.data->size());
  for (const Step& step : scenario.steps) {
    std::ranges::for_each(step.records, [&](RecordId id) { delivered[id] = true; });
  }
  RecordIds ids;
  for (RecordId id = 0; id < delivered.size(); ++id) {
    if (delivered[id]) {
      ids.push_back(id);
    }
  }
  return ids;
}

bool is_replay(const Scenario& scenario, std::size_t step) {
  const Step& again = scenario.steps.at(step);
  RecordIds before;
  bool ran_before = false;
  for (std::size_t index = 0; index < step; ++index) {
    if (const Step& earlier = scenario.steps[index]; earlier.batch == again.batch) {
      ran_before = true;
      before.insert(before.end(), earlier.records.begin(), earlier.records.end());
    }
  }
  std::ranges::sort(before);
  return ran_before && !again.rerun &&
         std::ranges::all_of(again.records, [&](RecordId id) { return std::ranges::binary_search(before, id); });
}

std::vector<Fault> faults_of(const Scenario& scenario) {
  const Irregularities irregular = irregularities_of(scenario);
  std::vector<Fault> faults = all_faults();
  std::erase_if(faults, [&](Fault fault) {
    if (const std::optional<Scheduling>& scheduling = type_of(fault).scheduling) {
      return !scheduling->is_in(scenario, irregular);
    }
    return std::ranges::none_of(scenario.steps, [&](const Step& step) { return step.has_injection(fault); });
  });
  return faults;
}

std::vector<Fault> reported_faults(const Scenario& scenario) {
  std::vector<Fault> faults = faults_of(scenario);
  if (faults.size() == 2 && (faults[1] == Fault::kClock || faults[1] == Fault::kEvict) &&
      (faults[0] == Fault::kRerun || faults[0] == (faults[1] == Fault::kClock ? Fault::kKill : Fault::kReplay))) {
    return {faults[1]};
  }
  std::size_t injections = 0;
  std::ranges::for_each(scenario.steps, [&](const Step& step) { injections += step.injections.size(); });
  if (faults.size() == 1 && injections > 1) {
    faults.push_back(faults[0]);
  }
  return faults;
}

Scenario with_injection(Scenario scenario, std::size_t step, Injection injection) {
  scenario.steps.at(step).injections.push_back(std::move(injection));
  return scenario;
}

const Step& delivering_step(const Scenario& scenario, std::size_t step) {
  while (step > 0 && scenario.steps.at(step).rerun) {
    --step;
  }
  return scenario.steps.at(step);
}

std::size_t first_step_in_log(const Scenario& scenario, std::size_t step) {
  while (step > 0 && !scenario.steps.at(step - 1).step_faults.contains(Fault::kRotate)) {
    --step;
  }
  return step;
}

std::string malformation_of(const Scenario& scenario) {
  const std::vector<Step>& steps = scenario.steps;
  if (steps.empty()) {
    return "it has no [[step]]";
  }
  if (steps.front().rerun) {
    return "its first step is a rerun, with nothing before it to run again";
  }
  if (scenario.data->size() > 0 && distinct_records(scenario).empty()) {
    return "it delivers no record, so there is no clean run to judge it against";
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (const std::string problem = misplaced_fault_in(scenario, index); !problem.empty()) {
      return fmt::format("in step {}, {}", index + 1, problem);
    }
    std::size_t early_deliveries = 0;
    for (const Injection& injection : steps[index].injections) {
      if (!brings_next_delivery(injection.fault)) {
        continue;
      }
      if (index + 1 == steps.size() || steps[index + 1].rerun || ++early_deliveries > 1) {
        return fmt::format("{} in step {} has no next step whose delivery it could bring in", name_of(injection.fault),
                           index + 1);
      }
      const Step& next = steps[index + 1];
      if (injection.fault == Fault::kOverlap &&
          (!next.injections.empty() || next.evict || next.clock || !next.step_faults.empty())) {
        return fmt::format("step {} runs beside step {}, so it can have no fault of its own", index + 2, index + 1);
      }
    }
  }
  return {};
}

Digest digest_of(const Scenario& scenario) {
  Hasher hasher;
  hasher.add(scenario.data->digest());
  for (const Step& step : scenario.steps) {
    hasher.add(digest_of({reinterpret_cast<const char*>(step.records.data()), step.records.size() * sizeof(RecordId)}));
    hasher.add(fmt::format("{} {} {} {}", step.batch, step.rerun, step.evict, step.clock));
    for (const auto& [fault, value] : step.step_faults) {
      hasher.add(name_of(fault)).add(static_cast<std::uint64_t>(value));
    }
    for (const Injection& injection : step.injections) {
      hasher.add(name_of(injection.fault)).add(static_cast<std::uint64_t>(injection.code)).add(injection.joins ? 1 : 0);
      for (const Point& point : injection.points) {
        hasher.add(name_of(point.when)).add(point.glob).add(point.nth);
      }
    }
  }
  return hasher.digest();
}

}  // namespace samesink
