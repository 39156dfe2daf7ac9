#include "scenarios/shrink.h"

#include <algorithm>
#include <set>

namespace samesink {
namespace {

// Moving records one at a time is worth its runs only once few are left.
constexpr std::size_t kFewRecords = 16;

void drop_step(Scenario& scenario, std::size_t index) {
  const auto first = scenario.steps.begin() + static_cast<std::ptrdiff_t>(index);
  scenario.steps.erase(
      first, first->rerun ? first + 1 : std::ranges::find(first + 1, scenario.steps.end(), false, &Step::rerun));
}

/// Takes the records that `unwanted` picks out of every step, and drops the steps that this leaves empty.
void drop_records(Scenario& scenario, const std::function<bool(RecordId)>& unwanted) {
  for (std::size_t index = scenario.steps.size(); index-- > 0;) {
    RecordIds& records = scenario.steps[index].records;
    if (std::erase_if(records, unwanted) > 0 && records.empty()) {
      drop_step(scenario, index);
    }
  }
}

class Shrinker {
 public:
  Shrinker(Scenario failing, const Fairness& fairness, const StillFails& still_fails)
      : best_(std::move(failing)), fairness_(fairness), still_fails_(still_fails), allowed_(faults_of(best_)) {}

  Scenario shrink(const std::vector<RecordIds>& suspects) {
    drop_faults();
    std::ignore = std::ranges::any_of(suspects, [&](const RecordIds& records) { return keep_only(records); });
    Digest before;
    do {
      before = digest_of(best_);
      drop_steps();
      bisect_records();
      tidy_deliveries();
      drop_faults();
    } while (before != digest_of(best_));
    return best_;
  }

 private:
  bool attempt(const std::function<void(Scenario&)>& edit) {
    Scenario candidate = best_;
    edit(candidate);
    if (candidate.steps == best_.steps || !is_fair(candidate, fairness_)) {
      return false;
    }
    const std::vector<Fault> faults = faults_of(candidate);
    if (faults.empty() != allowed_.empty() || !std::ranges::includes(allowed_, faults) ||
        !tried_.insert(digest_of(candidate)).second) {
      return false;
    }
    std::optional<Scenario> failing = still_fails_(candidate);
    if (failing) {
      best_ = std::move(*failing);
    }
    return failing.has_value();
  }

  bool keep_only(RecordIds records) {
    std::ranges::sort(records);
    return attempt([&](Scenario& scenario) {
      drop_records(scenario, [&](RecordId id) { return !std::ranges::binary_search(records, id); });
    });
  }

  void drop_faults() {
    for (std::size_t step = 0; step < best_.steps.size(); ++step) {
      attempt([&](Scenario& scenario) { scenario.steps[step].evict = false; });
      attempt([&](Scenario& scenario) { scenario.steps[step].clock = false; });
      for (const auto& entry : std::map(best_.steps[step].step_faults)) {
        attempt([&](Scenario& scenario) { scenario.steps[step].step_faults.erase(entry.first); });
      }
      for (std::size_t injection = best_.steps[step].injections.size(); injection-- > 0;) {
        const bool dropped = attempt([&](Scenario& scenario) {
          std::vector<Injection>& injections = scenario.steps[step].injections;
          const auto next = injections.erase(injections.begin() + static_cast<std::ptrdiff_t>(injection));
          if (next != injections.end()) {
            next->joins = false;
          }
        });
        if (!dropped && best_.steps[step].injections[injection].points.size() > 1) {
          const auto keep_switch = [&](std::size_t kept) {
            return attempt([&](Scenario& scenario) {
              std::vector<Point>& points = scenario.steps[step].injections[injection].points;
              points = {Point(points[kept])};
            });
          };
          std::ignore = keep_switch(0) || keep_switch(1);
        }
      }
    }
  }

  void drop_steps() {
    for (std::size_t step = best_.steps.size(); step-- > 0;) {
      if (step < best_.steps.size()) {
        attempt([&](Scenario& scenario) { drop_step(scenario, step); });
      }
    }
  }

  /// Delta debugging: drops halves, then quarters, and so on down to single records.
  void bisect_records() {
    RecordIds records = distinct_records(best_);
    for (std::size_t chunk = records.size(); chunk > 1;) {
      chunk = (std::min(chunk, records.size()) + 1) / 2;
      for (std::size_t end = records.size(); end > 0 && records.size() > 1;) {
        const std::size_t begin = end - std::min(end, chunk);
        const RecordId first = records[begin];
        const RecordId last = records[end - 1];
        if (attempt([&](Scenario& scenario) {
              drop_records(scenario, [&](RecordId id) { return first <= id && id <= last; });
            })) {
          records = distinct_records(best_);
        }
        end = std::min(begin, records.size());
      }
    }
  }

  /// Undoes whatever copy, delay or disorder the failure does not need.
  void tidy_deliveries() {
    const RecordIds records = distinct_records(best_);
    if (records.size() > kFewRecords) {
      return;
    }
    for (const RecordId id : records) {
      attempt([&](Scenario& scenario) { send_home(scenario, id); });
    }
    attempt([](Scenario& scenario) { std::ranges::stable_sort(scenario.steps, {}, &Step::batch); });
    for (std::size_t step = 0; step < best_.steps.size(); ++step) {
      attempt([&](Scenario& scenario) { std::ranges::sort(scenario.steps[step].records); });
      // A replay stays whole: in `files` mode, less of it would overwrite the batch's file with less.
      for (std::size_t place = best_.steps[step].records.size(); place-- > 0 && !is_replayed(step);) {
        attempt([&](Scenario& scenario) {
          RecordIds& ids = scenario.steps[step].records;
          if (ids.size() > 1) {
            ids.erase(ids.begin() + static_cast<std::ptrdiff_t>(place));
          }
        });
      }
    }
  }

  [[nodiscard]] bool is_replayed(std::size_t step) const {
    return std::ranges::count_if(best_.steps, [&](const Step& other) {
             return !other.rerun && other.batch == best_.steps[step].batch;
           }) > 1;
  }

  /// Delivers a record in its own batch only.
  static void send_home(Scenario& scenario, RecordId id) {
    const std::uint32_t home = scenario.data->record(id).batch;
    const auto is_home = [&](const Step& step) { return step.batch == home && !step.rerun; };
    if (scenario.recut || std::ranges::none_of(scenario.steps, is_home)) {
      return;
    }
    for (std::size_t index = scenario.steps.size(); index-- > 0;) {
      RecordIds& records = scenario.steps[index].records;
      if (is_home(scenario.steps[index])) {
        if (std::ranges::count(records, id) == 0) {
          records.insert(std::ranges::find_if(records, [&](RecordId other) { return other > id; }), id);
        }
      } else if (std::erase(records, id) > 0 && records.empty()) {
        drop_step(scenario, index);
      }
    }
  }

  Scenario best_;
  const Fairness& fairness_;
  const StillFails& still_fails_;
  std::vector<Fault> allowed_;
  std::set<Digest> tried_;
};

}  // namespace

Scenario shrink(Scenario failing, const std::vector<RecordIds>& suspects, const Fairness& fairness,
                const StillFails& still_fails) {
  return Shrinker(std::move(failing), fairness, still_fails).shrink(suspects);
}

}  // namespace samesink
