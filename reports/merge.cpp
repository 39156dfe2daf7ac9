// Shards of one check divide its trials among them, so counts add up, and what two shards both found is one finding.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "adapters/base/error.h"
#include "reports/render.h"

namespace samesink {
namespace {

using Outcome = PointResult::Outcome;

void require_same_check(const Report& first, const Report& other) {
  const auto require_same = [&](std::string_view what, const auto& one, const auto& two) {
    if (one != two) {
      throw UserError(fmt::format("shards {} and {} are from different checks: {} is {} in one and {} in the other",
                                  first.shard->index, other.shard->index, what, one, two),
                      "run every shard with the same samesink and flags, on the same version of the project");
    }
  };
  require_same("the number of shards", first.shard->count, other.shard->count);
  require_same("samesink's version", first.version, other.version);
  require_same("the seed", first.seed, other.seed);
  require_same("the hash of the project's files", first.shard->project, other.shard->project);
  require_same("the hash of the spec, data and flags", first.shard->plan, other.shard->plan);
}

/// Every shard once, by its index.
std::map<std::size_t, const Report*> complete_set(const std::vector<Report>& shards) {
  std::map<std::size_t, const Report*> by_index;
  for (const Report& report : shards) {
    if (!report.shard || report.shard->index < 1 || report.shard->index > report.shard->count) {
      throw UserError(fmt::format("report {} of those given is not a shard's", by_index.size() + 1),
                      "shards are made by `samesink run --shard K/N --json FILE`");
    }
    require_same_check(shards.front(), report);
    if (!by_index.emplace(report.shard->index, &report).second) {
      throw UserError(fmt::format("shard {} of {} is given twice", report.shard->index, report.shard->count));
    }
  }
  if (const std::size_t count = shards.front().shard->count; by_index.size() < count) {
    std::size_t absent = 1;
    while (by_index.contains(absent)) {
      ++absent;
    }
    const std::size_t others = count - by_index.size() - 1;
    throw UserError(fmt::format("shard {} of {} is missing{}", absent, count,
                                others > 0 ? fmt::format(", and {} more", others) : ""),
                    "a verdict needs every shard's report: see whether that job ran");
  }
  return by_index;
}

bool outweighs(Verdict one, Verdict other) {
  constexpr std::array kLightestFirst = {Verdict::kOff,          Verdict::kSkipped, Verdict::kPass,
                                         Verdict::kInconclusive, Verdict::kFail,    Verdict::kError};
  return std::ranges::find(kLightestFirst, one) > std::ranges::find(kLightestFirst, other);
}

/// False if a point may have been left to no shard.
bool merge_strip(std::vector<PointResult>& strip, const std::vector<PointResult>& other) {
  // Labels are left aside, since temporary names differ from run to run.
  const auto place = [](const PointResult& point) { return std::tie(point.step, point.count); };
  if (std::ranges::equal(strip, other, {}, place, place)) {
    for (std::size_t i = 0; i < strip.size(); ++i) {
      if (strip[i].outcome == Outcome::kUntried || other[i].outcome == Outcome::kFail) {
        strip[i].outcome = other[i].outcome;
      }
    }
    return true;
  }
  const bool both_saw_points = !strip.empty() && !other.empty();
  strip.insert(strip.end(), other.begin(), other.end());
  std::ranges::stable_sort(strip, {}, &PointResult::step);
  // A race's shards list only their own points. Any others saw different ones, as with threads, so none can say which
  // of the rest were left untried.
  const auto is_untried = [](const PointResult& point) { return point.outcome == Outcome::kUntried; };
  return !both_saw_points || std::erase_if(strip, is_untried) == 0;
}

/// Adds its name to `diverged` if the two saw different points.
void merge_result(FaultResult& result, const FaultResult& other, std::set<std::string>& diverged) {
  if (!outweighs(other.verdict, Verdict::kSkipped)) {
    return;
  }
  if (!outweighs(result.verdict, Verdict::kSkipped)) {
    result = other;
    return;
  }
  if (outweighs(other.verdict, result.verdict)) {
    result.verdict = other.verdict;
    result.reason = other.reason;
  }
  // The whole may claim no more than its least thorough part.
  if ((result.exhaustive && !other.exhaustive) || (result.coverage.empty() && result.exhaustive == other.exhaustive)) {
    result.coverage = other.coverage;
  }
  result.exhaustive = result.exhaustive && other.exhaustive;
  result.trials += other.trials;
  result.points += other.points;
  result.states += other.states;
  result.failed += other.failed;
  result.untried += other.untried;
  result.core_untried += other.core_untried;
  result.seconds += other.seconds;
  if (!merge_strip(result.strip, other.strip)) {
    result.exhaustive = false;
    result.coverage = "the shards saw different points, so some may have been left out";
    diverged.insert(result.name);
  }
}

void merge_finding(Finding& finding, const Finding& other) {
  const bool same_fault = finding.found_by == other.found_by;
  const std::size_t points = finding.points + other.points;
  if (other.rank < finding.rank) {
    finding = other;
  }
  if (same_fault) {
    finding.points = points;
  }
}

/// An id is short, so two findings that different shards made may share one.
std::pair<std::string, std::vector<Symptom>> identity_of(const Finding& finding) {
  return {finding.id, {finding.symptoms.begin(), finding.symptoms.begin() + (finding.symptoms.empty() ? 0 : 1)}};
}

/// Adds each of `others` to `items`, or merges it into the item that has the same `key`.
template <typename Item, typename Key, typename Merge>
void merge_by(std::vector<Item>& items, const std::vector<Item>& others, Key key, Merge merge) {
  for (const Item& other : others) {
    if (const auto same = std::ranges::find(items, std::invoke(key, other), key); same != items.end()) {
      merge(*same, other);
    } else {
      items.push_back(other);
    }
  }
}

void add_shard(Report& whole, const Report& shard, std::set<std::string>& diverged) {
  const auto merge_results = [&](FaultResult& result, const FaultResult& other) {
    merge_result(result, other, diverged);
  };
  const auto keep_one = [](Note&, const Note&) {};
  whole.runs += shard.runs;
  whole.seconds = std::max(whole.seconds, shard.seconds);
  whole.interrupted = whole.interrupted || shard.interrupted;
  merge_by(whole.scenarios, shard.scenarios, &FaultResult::name, merge_results);
  merge_by(whole.faults, shard.faults, &FaultResult::name, merge_results);
  merge_by(whole.findings, shard.findings, identity_of, merge_finding);
  merge_by(whole.accepted, shard.accepted, identity_of, merge_finding);
  whole.audits += shard.audits;
  merge_by(whole.reductions, shard.reductions, &ReductionResult::name, add_savings);
  merge_by(whole.accepts, shard.accepts, &AcceptUse::entry,
           [](AcceptUse& use, const AcceptUse& other) { use.matched = use.matched || other.matched; });
  merge_by(whole.doubts, shard.doubts, std::identity(), keep_one);
  merge_by(whole.warnings, shard.warnings, std::identity(), keep_one);
}

}  // namespace

Report merge_shards(const std::vector<Report>& shards) {
  if (shards.empty()) {
    throw UserError("there are no shards to merge");
  }
  // A shard that stopped at its spec has no plan to compare, and its error is what the user needs.
  if (const auto broken = std::ranges::find_if(shards, [](const Report& shard) { return shard.error.has_value(); });
      broken != shards.end()) {
    Report whole = *broken;
    if (whole.shard) {
      whole.error->text = fmt::format("shard {} of {}: {}", whole.shard->index, whole.shard->count, whole.error->text);
    }
    whole.findings.clear();
    for (const Report& shard : shards) {
      merge_by(whole.findings, shard.findings, identity_of, merge_finding);
    }
    whole.shard.reset();
    whole.verdict = Verdict::kError;
    return whole;
  }
  const std::map<std::size_t, const Report*> by_index = complete_set(shards);
  Report whole = *by_index.at(1);
  std::set<std::string> diverged;
  for (const auto& [index, shard] : by_index) {
    if (index > 1) {
      add_shard(whole, *shard, diverged);
    }
  }
  for (FaultResult& result : whole.faults) {
    if (whole.shard->require_exhaustive && result.verdict == Verdict::kPass && diverged.contains(result.name)) {
      result.verdict = Verdict::kInconclusive;
      result.reason = {"--require-exhaustive was not met: the shards saw different points",
                       "check this fault without --shard"};
    }
  }
  std::ranges::stable_sort(whole.findings, {}, &Finding::rank);
  std::ranges::stable_sort(whole.accepted, {}, &Finding::rank);
  whole.shard.reset();
  whole.verdict = verdict_of(whole);
  return whole;
}

}  // namespace samesink
