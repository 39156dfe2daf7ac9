#include "scenarios/schedules.h"

#include <rapidcheck.h>

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>

#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr std::size_t kDrawsPerTrial = 8;
constexpr std::size_t kDrawsPerCore = 32;
constexpr std::size_t kMostSweptSteps = 6;
constexpr std::size_t kMostListedCores = 6;
// Replays grow with the square of the batches.
constexpr std::size_t kListedPerStep = 4;
// Past this, each further edit mostly undoes another.
constexpr std::size_t kLargestEdit = 128;
constexpr std::size_t kMostEdits = 3;

/// A few of the fault's edits, each of at most `size` records. What an edit may touch depends on those before it, so
/// it gets a seed and makes its choices when it is applied.
rc::Gen<std::vector<Planner::Edit>> edits_of(Fault fault, std::size_t size) {
  const auto seeds = any_between(0, std::numeric_limits<std::uint32_t>::max());
  const rc::Gen<Planner::Edit> edit = rc::gen::map(seeds, [=](std::size_t seed) -> Planner::Edit {
    return [=](Scenario& scenario) {
      Draw draw(seed, "edit");
      scheduling_of(fault).disturb(scenario, size, draw);
    };
  });
  return rc::gen::mapcat(any_between(1, std::min(size, kMostEdits)), [=](std::size_t count) {
    return rc::gen::container<std::vector<Planner::Edit>>(count, edit);
  });
}

}  // namespace

Planner::Planner(Fault fault, const Scenario& clean, const ScheduleOptions& options)
    : fault_(fault), clean_(clean), options_(options), seen_{digest_of(clean)} {}

bool Planner::offer(const Edit& edit) {
  Scenario scenario = clean_;
  edit(scenario);
  const bool taken = std::ranges::count(faults_of(scenario), fault_) > 0 && is_fair(scenario, options_.fairness) &&
                     seen_.insert(digest_of(scenario)).second;
  if (taken) {
    trials_.push_back(std::move(scenario));
  }
  return taken;
}

std::vector<std::size_t> Planner::swept_steps() const {
  std::vector<std::size_t> swept = Draw(options_.seed, "sweeps").some(kMostSweptSteps, steps());
  std::ranges::sort(swept);
  return swept;
}

void Planner::for_each_swept(const std::function<void(std::size_t, const RecordIds&)>& visit) const {
  const Dataset& data = *clean_.data;
  std::unordered_map<std::uint64_t, RecordId> last_of_tie;
  for (RecordId id = 0; id < data.size(); ++id) {
    last_of_tie[data.tie_of(id)] = id;
  }
  const std::vector<std::size_t> swept = swept_steps();
  for (std::size_t input = 0; input < data.inputs().size(); ++input) {
    for (const std::size_t step : swept) {
      RecordIds movable = clean_.steps[step].records;
      std::erase_if(movable, [&](RecordId id) {
        return data.input_of(id) != input || (data.tie_of(id) != 0 && last_of_tie[data.tie_of(id)] != id);
      });
      visit(step, movable);
    }
  }
}

Schedules Planner::plan() {
  const Scheduling& scheduling = scheduling_of(fault_);
  if (scheduling.list != nullptr) {
    return listed();
  }
  core_moves();
  std::size_t core = trials_.size();
  single_moves();
  scheduling.sweep(*this);
  random_edits();
  // Where no single record can be moved fairly, the first trial that can be made stands in.
  core = std::min(std::max<std::size_t>(core, 1), trials_.size());
  return {.trials = std::move(trials_), .core = core};
}

Schedules Planner::listed() {
  scheduling_of(fault_).list(*this);
  const std::size_t count = trials_.size();
  const std::size_t most = std::max(kListedPerStep * steps(), options_.trials);
  if (count <= kMostListedCores) {
    return {.trials = std::move(trials_), .core = count, .exhaustive = true};
  }
  std::vector<std::size_t> order = {0, count - 1};
  for (const std::size_t drawn :
       Draw(options_.seed, name_of(fault_)).some(std::max(most, kMostListedCores) - 2, count - 2)) {
    order.push_back(drawn + 1);
  }
  Schedules schedules{.core = kMostListedCores, .exhaustive = order.size() == count};
  std::ranges::transform(order, std::back_inserter(schedules.trials),
                         [&](std::size_t index) { return std::move(trials_[index]); });
  return schedules;
}

void Planner::core_moves() {
  const Dataset& data = *clean_.data;
  // For each input: the first versions of keys that have several, their later ones, and the other records.
  std::map<std::pair<std::size_t, int>, RecordIds> sorts;
  std::set<std::pair<std::size_t, std::uint32_t>> keys;
  for (RecordId id = 0; id < data.size(); ++id) {
    const std::size_t input = data.input_of(id);
    const std::uint32_t key = data.record(id).version_of;
    sorts[{input, key == 0 ? 2 : (keys.emplace(input, key).second ? 0 : 1)}].push_back(id);
  }
  for (const auto& [sort, records] : sorts) {
    for (const std::size_t distance : {0, 1}) {
      const std::size_t before = trials_.size();
      for (const std::size_t drawn : Draw(options_.seed, "core", distance).some(kDrawsPerCore, records.size())) {
        if (trials_.size() == before) {
          scheduling_of(fault_).move_one(*this, records[drawn], distance);
        }
      }
    }
  }
}

void Planner::single_moves() {
  RecordIds all = distinct_records(clean_);
  RecordIds versions = all;
  std::erase_if(versions, [&](RecordId id) { return clean_.data->record(id).version_of == 0; });
  // Order matters only among the versions of a key, so they get a share however few they are.
  for (const auto& [records, wanted] :
       {std::pair(&versions, options_.trials / 4), std::pair(&all, options_.trials / 2)}) {
    const std::size_t count = records->size();
    for (const std::size_t move : Draw(options_.seed, name_of(fault_)).some(wanted * kDrawsPerTrial, count * steps())) {
      if (trials_.size() < wanted) {
        scheduling_of(fault_).move_one(*this, (*records)[move % count], move / count);
      }
    }
  }
}

void Planner::random_edits() {
  const std::size_t most = options_.trials;
  for (std::size_t number = 1; trials_.size() < most && number <= most * kDrawsPerTrial; ++number) {
    const std::size_t size = std::min(2 + number / 4, kLargestEdit);
    const std::vector<Edit> edits = Draw(options_.seed, name_of(fault_), number).from(edits_of(fault_, size));
    offer([&](Scenario& scenario) { std::ranges::for_each(edits, [&](const Edit& edit) { edit(scenario); }); });
  }
}

Schedules schedules_of(Fault fault, const Scenario& clean, const ScheduleOptions& options) {
  return Planner(fault, clean, options).plan();
}

}  // namespace samesink
