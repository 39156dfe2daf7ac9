#include "adapters/compare/tolerance.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace samesink::test {
namespace {

using NumberPairs = std::vector<std::pair<double, double>>;

const Tolerance kByDefault(std::nullopt);

TEST(DefaultTolerance, ForgivesWhatAnOrderOfAdditionsLeaves) {
  for (const auto& [a, b] : NumberPairs{{0.3, 0.1 + 0.2},
                                        {0, 0.1 + 0.2 - 0.3},
                                        {0.1 + 0.2 - 0.3, 0.1 - 0.3 + 0.2},
                                        {0, (0.1 + 0.2 - 0.3) / 3},
                                        {0, 2.3283064365387e-10},
                                        {0, -5.55112e-17},
                                        {0.01, 0.01 + 1e7 - 1e7},
                                        {1.585000135E7, 1.5850001349999998E7}}) {
    EXPECT_TRUE(kByDefault.allows(a, b)) << a << " " << b;
    EXPECT_LE(std::abs(a - b), std::min(kByDefault.reach(a), kByDefault.reach(b)));
  }
}

TEST(DefaultTolerance, ForgivesNothingThatWasRecorded) {
  for (const auto& [a, b] : NumberPairs{{1767225600.25, 1767225601.25},
                                        {1767225600.123456, 1767225600.124456},
                                        {1767225600123456, 1767225600123457},
                                        {48000000.00, 48000000.03},
                                        {0, 1e-8},
                                        {1e-12, 2e-12},
                                        {0.1 * 3e-11, 0.2 * 3e-11},
                                        {0, 1.2345678901234567e-30},
                                        {59.9138688, 59.9138689},
                                        {1.0 / 3, 1.0000001 / 3}}) {
    EXPECT_FALSE(kByDefault.allows(a, b)) << a << " " << b;
  }
}

TEST(DefaultTolerance, ALedgerInAnyOrderIsEqualAndOneCentMoreIsNot) {
  std::mt19937 random(7);
  for (int ledger = 0; ledger < 2000; ++ledger) {
    const std::uint_fast32_t largest = std::array{100, 100'000, 100'000'000}.at(ledger % 3);
    std::vector<double> amounts = {static_cast<double>(ledger % 4) / 100};
    for (int i = 0; i < 20; ++i) {
      amounts.push_back(static_cast<double>(random() % largest) / 100);
      amounts.push_back(ledger % 5 == 0 ? 0.1 : -amounts.back());
    }
    const double first = std::accumulate(amounts.begin(), amounts.end(), 0.0);
    std::ranges::shuffle(amounts, random);
    const double second = std::accumulate(amounts.begin(), amounts.end(), 0.0);
    ASSERT_TRUE(kByDefault.allows(first, second)) << first << " " << second;
    ASSERT_FALSE(kByDefault.allows(first, second + 0.01));
  }
}

TEST(StatedTolerance, IsRelativeAndNothingElse) {
  EXPECT_TRUE(Tolerance(1e-9).allows(1767225600.25, 1767225601.25));
  EXPECT_FALSE(Tolerance(1e-9).allows(0, 0.1 + 0.2 - 0.3));
  EXPECT_FALSE(Tolerance(0).allows(0.3, 0.1 + 0.2));
}

TEST(Drift, IsNotASecondOrACent) {
  EXPECT_TRUE(Tolerance::for_drift().allows(123456.7F, 123456.71F));
  EXPECT_FALSE(Tolerance::for_drift().allows(1767225600.25, 1767225601.25));
  EXPECT_FALSE(Tolerance::for_drift().allows(48000000.00, 48000000.03));
}

}  // namespace
}  // namespace samesink::test
