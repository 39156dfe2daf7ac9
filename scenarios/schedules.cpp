#include "scenarios/schedules.h"

#include <algorithm>
#include <unordered_map>

#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr std::size_t kDrawsPerTrial = 8;
constexpr std::size_t kMostSweptSteps = 6;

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
    scheduling.list(*this);
  } else {
    single_moves();
    scheduling.sweep(*this);
    random_edits();
  }
  return {std::move(trials_), scheduling.list != nullptr};
}

void Planner::single_moves() {
  const std::size_t records = clean_.data->size();
  const std::size_t wanted = options_.trials / 2;
  for (const std::size_t move : Draw(options_.seed, name_of(fault_)).some(wanted * kDrawsPerTrial, records * steps())) {
    if (trials_.size() < wanted) {
      scheduling_of(fault_).move_one(*this, static_cast<RecordId>(move % records), move / records);
    }
  }
}

void Planner::random_edits() {
  const std::size_t most = options_.trials;
  for (std::size_t number = 1; trials_.size() < most && number <= most * kDrawsPerTrial; ++number) {
    Draw draw(options_.seed, name_of(fault_), number);
    const std::size_t size = 2 + number / 4;
    offer([&](Scenario& scenario) {
      for (std::size_t edits = 1 + draw.below(std::min<std::size_t>(size, 3)); edits > 0; --edits) {
        scheduling_of(fault_).disturb(scenario, size, draw);
      }
    });
  }
}

Schedules schedules_of(Fault fault, const Scenario& clean, const ScheduleOptions& options) {
  return Planner(fault, clean, options).plan();
}

}  // namespace samesink
