#include "harness/engine/search/audit.h"

#include <algorithm>
#include <utility>

namespace samesink {
namespace {

constexpr std::size_t kLeastAudits = 1;
constexpr std::size_t kMostAudits = 8;
constexpr std::size_t kMergedPointsPerAudit = 100;

}  // namespace

void Audits::offer(const Trial& passed, std::optional<MergedPoint> merged) {
  Offers& offers = accounts_[passed.account];
  offers.merged_points += passed.share.total() - 1;
  Hasher hasher;
  hasher.add(seed_);
  std::ranges::for_each(passed.rank, [&](std::uint64_t part) { hasher.add(part); });
  const bool is_core = merged ? merged->core : passed.share.tier() == Tier::kCore;
  const std::tuple order(!is_core, !merged, hasher.digest().low);
  if (offers.taken || (offers.best.size() == kMostAudits && offers.best.rbegin()->first < order)) {
    return;
  }
  Sample& sample = offers.best[order] = {passed};
  if (merged) {
    sample.trial.scenario.steps[merged->step].injections.back() = std::move(merged->injection);
    sample.merged_by = std::move(merged->reduction);
  }
  if (offers.best.size() > kMostAudits) {
    offers.best.erase(std::prev(offers.best.end()));
  }
}

std::vector<Audits::Sample> Audits::take(const std::string& account) {
  Offers& offers = accounts_[account];
  offers.taken = true;
  const std::size_t wanted =
      quick_ ? 1 : kLeastAudits + (offers.merged_points + kMergedPointsPerAudit - 1) / kMergedPointsPerAudit;
  std::vector<Sample> samples;
  for (auto& [order, sample] : std::exchange(offers.best, {})) {
    if (samples.size() < wanted) {
      samples.push_back(std::move(sample));
    }
  }
  return samples;
}

}  // namespace samesink
