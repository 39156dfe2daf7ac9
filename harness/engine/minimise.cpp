#include "harness/engine/minimise.h"

#include <algorithm>
#include <cctype>

#include "scenarios/shrink.h"

namespace samesink {
namespace {

constexpr std::size_t kMostSuspects = 64;
constexpr std::size_t kMostRelocations = 4;

/// The records that hold the rarest of a differing row's values, which is usually its key.
RecordIds records_behind(const Row& row, const Dataset& data, const RecordIds& delivered) {
  RecordIds rarest;
  for (const Value& cell : row) {
    RecordIds holders;
    for (auto id = delivered.begin(); id != delivered.end() && holders.size() <= kMostSuspects && !cell.text.empty();
         ++id) {
      const std::string_view text = data.inputs()[data.input_of(*id)].text(data.record(*id));
      for (std::size_t at = text.find(cell.text); at != std::string_view::npos; at = text.find(cell.text, at + 1)) {
        const auto continues = [&](std::size_t place) {
          return place < text.size() && std::isalnum(static_cast<unsigned char>(text[place])) != 0;
        };
        if (!continues(at - 1) && !continues(at + cell.text.size())) {
          holders.push_back(*id);
          break;
        }
      }
    }
    if (!holders.empty() && holders.size() <= kMostSuspects && (rarest.empty() || holders.size() < rarest.size())) {
      rarest = std::move(holders);
    }
  }
  return rarest;
}

std::vector<RecordIds> suspects_of(const Failure& failure) {
  const Scenario& scenario = failure.simplest.scenario;
  const RecordIds delivered = distinct_records(scenario);
  const std::vector<RowDifference>& rows = failure.differences.front().rows;
  // A watermark or an offset is moved by the records at the edges of the batches.
  RecordIds edges;
  for (const Step& step : scenario.steps) {
    if (!step.records.empty()) {
      edges.insert(edges.end(), {step.records.front(), step.records.back()});
    }
  }
  RecordIds named = rows.empty() ? RecordIds{} : records_behind(rows.front().cells, *scenario.data, delivered);
  if (named.empty()) {
    return {edges};
  }
  edges.insert(edges.end(), named.begin(), named.end());
  return {named, edges};
}

class FailsAlike {
 public:
  FailsAlike(Player& player, const Spec& spec, const FailureKind& kind, const Difference& shown)
      : spec_(spec), player_(player), kind_(kind), shown_(shown) {}

  std::optional<Scenario> operator()(const Scenario& candidate) const {
    const Outcome outcome = player_.play(candidate, {});
    if (fails_alike(candidate, outcome)) {
      return candidate;
    }
    if (outcome.kind == Outcome::Kind::kNoReference) {
      return std::nullopt;
    }
    for (Scenario& moved : relocations_of(candidate)) {
      if (fails_alike(moved, player_.play(moved, {}))) {
        return std::move(moved);
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool fails_alike(const Scenario& scenario, const Outcome& outcome) const {
    if (outcome.kind != Outcome::Kind::kFailed || outcome.differences[0].only_generated) {
      return false;
    }
    // An assertion about all the records, such as their total, fails on fewer for no fault of the pipeline's.
    if (kind_.faults.empty() &&
        (shown_.rows.empty() ||
         std::ranges::count(outcome.differences[0].rows, shown_.rows[0].cells, &RowDifference::cells) == 0)) {
      return false;
    }
    const FailureKind kind = kind_of(scenario, outcome, spec_);
    return kind.symptom == kind_.symptom && kind.table == kind_.table && kind.acceptance == kind_.acceptance;
  }

  /// With fewer records there are fewer effects, so the same moment has a smaller `nth`.
  static std::vector<Scenario> relocations_of(const Scenario& candidate) {
    std::vector<Scenario> moved;
    for (std::size_t most = 1; most < kMostRelocations; ++most) {
      Scenario scenario = candidate;
      for (Step& step : scenario.steps) {
        for (Injection& injection : step.injections) {
          std::ranges::for_each(injection.points, [&](Point& point) { point.nth = std::min(point.nth, most); });
        }
      }
      if (scenario.steps != candidate.steps) {
        moved.push_back(std::move(scenario));
      }
    }
    return moved;
  }

  const Spec& spec_;
  Player& player_;
  const FailureKind& kind_;
  const Difference& shown_;
};

}  // namespace

Scenario minimise(Player& player, const FailureKind& kind, const Failure& failure, const Spec& spec,
                  const std::function<bool()>& out_of_time) {
  const FailsAlike fails_alike(player, spec, kind, failure.differences.front());
  return shrink(failure.simplest.scenario, suspects_of(failure), spec.fairness,
                [&](const Scenario& candidate) { return out_of_time() ? std::nullopt : fails_alike(candidate); });
}

}  // namespace samesink
