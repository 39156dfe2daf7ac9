#include "reports/report.h"

#include <algorithm>

namespace samesink {

Verdict verdict_of(const Report& report) {
  if (report.error) {
    return Verdict::kError;
  }
  if (!report.findings.empty()) {
    return Verdict::kFail;
  }
  const auto any = [&](Verdict verdict) {
    const auto has_it = [verdict](const FaultResult& result) { return result.verdict == verdict; };
    return std::ranges::any_of(report.faults, has_it) || std::ranges::any_of(report.scenarios, has_it);
  };
  const bool in_doubt = report.interrupted || !report.doubts.empty() || any(Verdict::kInconclusive);
  return in_doubt || !any(Verdict::kPass) ? Verdict::kInconclusive : Verdict::kPass;
}

void add_savings(ReductionResult& sum, const ReductionResult& more) {
  sum.points += more.points;
  sum.runs += more.runs;
  sum.waits += more.waits;
  sum.starts += more.starts;
  sum.off = sum.off.empty() ? more.off : sum.off;
}

int exit_code_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kPass:
      return 0;
    case Verdict::kFail:
      return 1;
    case Verdict::kError:
      return 2;
    default:
      return 3;
  }
}

}  // namespace samesink
