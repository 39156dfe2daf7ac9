#include "scenarios/schedules.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <unordered_map>

#include "scenarios/disturb.h"

namespace samesink {
namespace {

constexpr std::size_t kDrawsPerTrial = 8;
constexpr std::size_t kMostSweptSteps = 6;
constexpr std::size_t kMostBatchesOfOne = 12;

class Planner {
 public:
  Planner(Fault fault, const Scenario& clean, const ScheduleOptions& options)
      : fault_(fault), clean_(clean), options_(options), steps_(clean.steps.size()), seen_{digest_of(clean)} {}

  Schedules plan() {
    const bool listed =
        fault_ == Fault::kRerun || fault_ == Fault::kReplay || fault_ == Fault::kEvict || fault_ == Fault::kClock;
    if (listed) {
      list_all();
    } else {
      single_moves();
      sweeps();
      random_edits();
    }
    return {std::move(trials_), listed};
  }

 private:
  using Edit = std::function<void(Scenario&)>;

  void offer(const Edit& edit) {
    Scenario scenario = clean_;
    edit(scenario);
    const std::vector<Fault> faults = faults_of(scenario);
    if (std::ranges::count(faults, fault_) > 0 && is_fair(scenario, options_.fairness) &&
        seen_.insert(digest_of(scenario)).second) {
      trials_.push_back(std::move(scenario));
    }
  }

  /// Offers an edit that leaves the step at `added`, with this fault's mark on that step.
  void offer_marked(std::size_t added, const Edit& edit) {
    offer([&](Scenario& scenario) {
      edit(scenario);
      scenario.steps[added].evict = fault_ == Fault::kEvict;
      scenario.steps[added].clock = fault_ == Fault::kClock;
    });
  }

  void list_all() {
    for (std::size_t step = 0; step < steps_; ++step) {
      offer_marked(step + 1, [&](Scenario& scenario) { add_rerun(scenario, step); });
      if (fault_ == Fault::kEvict && step > 0) {
        offer_marked(step, [](Scenario&) {});
      }
    }
    if (fault_ == Fault::kRerun || fault_ == Fault::kClock || clean_.data->size() == 0) {
      return;
    }
    // A batch comes again right after itself only where no later one can come between.
    for (const bool at_once : {false, true}) {
      for (std::size_t step = 0; step < steps_ && (!at_once || trials_.empty() || fault_ == Fault::kEvict); ++step) {
        for (std::size_t after = at_once ? step : step + 1; after < (at_once ? step + 1 : steps_); ++after) {
          offer_marked(after + 1, [&](Scenario& scenario) { add_replay(scenario, step, after); });
        }
      }
    }
  }

  [[nodiscard]] std::size_t step_of(RecordId id) const { return clean_.data->record(id).batch - 1; }

  void move_one(RecordId id, std::size_t distance) {
    const std::size_t home = step_of(id);
    if (fault_ == Fault::kDuplicate && home + distance < steps_) {
      offer([&](Scenario& scenario) { add_copies(scenario, {id}, home + distance, Place::kLast); });
    } else if (fault_ == Fault::kLate && home + distance < steps_) {
      offer([&](Scenario& scenario) { delay(scenario, {id}, home + distance + 1, Place::kLast); });
    } else if (fault_ == Fault::kReorder && distance == 0) {
      offer([&](Scenario& scenario) {
        std::erase(scenario.steps[home].records, id);
        add_copies(scenario, {id}, home, Place::kLast);
      });
    } else if (fault_ == Fault::kRebatch && distance == 0) {
      const std::size_t input = clean_.data->input_of(id);
      const std::size_t before = id - *clean_.data->find(input, clean_.data->inputs()[input].records[0].position);
      offer([&](Scenario& scenario) { scenario = recut(clean_, input, {before}); });
    }
  }

  void single_moves() {
    const std::size_t records = clean_.data->size();
    const std::size_t wanted = options_.trials / 2;
    std::vector<std::size_t> moves =
        Draw(options_.seed, name_of(fault_)).some(wanted * kDrawsPerTrial, records * steps_);
    for (const std::size_t move : moves) {
      if (trials_.size() < wanted) {
        move_one(static_cast<RecordId>(move % records), move / records);
      }
    }
  }

  /// A step's records of one input that may come again or later: no later record ties with them.
  [[nodiscard]] RecordIds movable(std::size_t step, std::size_t input) {
    const Dataset& data = *clean_.data;
    if (last_of_tie_.empty()) {
      for (RecordId id = 0; id < data.size(); ++id) {
        last_of_tie_[data.tie_of(id)] = id;
      }
    }
    RecordIds records = clean_.steps[step].records;
    std::erase_if(records, [&](RecordId id) {
      return data.input_of(id) != input || (fault_ == Fault::kDuplicate && data.record(id).has_twin) ||
             (data.tie_of(id) != 0 && last_of_tie_[data.tie_of(id)] != id);
    });
    return records;
  }

  void sweep_step(std::size_t step, std::size_t input) {
    RecordIds records = movable(step, input);
    const std::size_t reach = options_.fairness.max_late.value_or(steps_);
    if (fault_ == Fault::kDuplicate) {
      for (const std::size_t to : {step, std::min(step + 1, steps_ - 1), std::min(step + reach, steps_ - 1)}) {
        offer([&](Scenario& scenario) { add_copies(scenario, records, to, Place::kLast); });
      }
    } else if (fault_ == Fault::kLate && !records.empty()) {
      // Once with all of them, and once leaving the newest to move a watermark.
      for (int round = 0; round < 2 && !records.empty(); ++round, records.pop_back()) {
        for (const std::size_t to : {step + 1, std::min(step + reach, steps_)}) {
          if (to > step) {
            offer([&](Scenario& scenario) { delay(scenario, records, to, Place::kLast); });
          }
        }
      }
    } else if (fault_ == Fault::kReorder && step + 1 < steps_) {
      offer([&](Scenario& scenario) { std::swap(scenario.steps[step], scenario.steps[step + 1]); });
    }
  }

  void sweep_cuts(std::size_t input) {
    const std::size_t count = clean_.data->inputs()[input].records.size();
    std::vector<std::size_t> each_alone(std::min(count, kMostBatchesOfOne) - 1);
    std::iota(each_alone.begin(), each_alone.end(), 1);
    for (const std::vector<std::size_t>& cuts : {{}, each_alone, {0}, {count}, {count / 2, count / 2}}) {
      offer([&](Scenario& scenario) { scenario = recut(clean_, input, cuts); });
    }
  }

  void sweeps() {
    if (fault_ == Fault::kDuplicate) {
      RecordIds all = distinct_records(clean_);
      std::erase_if(all, [&](RecordId id) { return clean_.data->record(id).has_twin; });
      offer([&](Scenario& scenario) { add_echoes(scenario, all); });
    } else if (fault_ == Fault::kReorder) {
      offer([](Scenario& scenario) {
        std::ranges::for_each(scenario.steps, [](Step& step) { std::ranges::reverse(step.records); });
        restore_ties(scenario);
      });
      offer([](Scenario& scenario) { std::ranges::reverse(scenario.steps); });
    }
    std::vector<std::size_t> steps = Draw(options_.seed, "sweeps").some(kMostSweptSteps, steps_);
    std::ranges::sort(steps);
    for (std::size_t input = 0; input < clean_.data->inputs().size(); ++input) {
      if (fault_ == Fault::kRebatch) {
        sweep_cuts(input);
      }
      std::ranges::for_each(steps, [&](std::size_t step) { sweep_step(step, input); });
    }
  }

  void random_edits() {
    const std::size_t most = options_.trials;
    for (std::size_t number = 1; trials_.size() < most && number <= most * kDrawsPerTrial; ++number) {
      Draw draw(options_.seed, name_of(fault_), number);
      const std::size_t size = 2 + number / 4;
      offer([&](Scenario& scenario) {
        for (std::size_t edits = 1 + draw.below(std::min<std::size_t>(size, 3)); edits > 0; --edits) {
          disturb(scenario, fault_, size, draw);
        }
      });
    }
  }

  Fault fault_;
  const Scenario& clean_;
  const ScheduleOptions& options_;
  std::size_t steps_;
  std::set<Digest> seen_;
  std::unordered_map<std::uint64_t, RecordId> last_of_tie_;
  std::vector<Scenario> trials_;
};

}  // namespace

Schedules schedules_of(Fault fault, const Scenario& clean, const ScheduleOptions& options) {
  return Planner(fault, clean, options).plan();
}

}  // namespace samesink
