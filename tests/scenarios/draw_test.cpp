#include "scenarios/draw.h"

#include <gmock/gmock.h>

#include <set>

namespace samesink {
namespace {

TEST(Draw, SomeAreDifferentAndMoreOnlyAddToTheEnd) {
  for (const std::size_t limit : {0, 1, 2, 3, 10, 1000}) {
    const std::vector<std::size_t> all = Draw(7, "test").some(limit + 1, limit);

    ASSERT_EQ(all.size(), limit);
    EXPECT_THAT(std::set(all.begin(), all.end()), testing::SizeIs(limit));
    EXPECT_THAT(all, testing::Each(testing::Lt(limit)));
    for (const std::size_t count : {limit / 3, limit / 2, limit * 9 / 10}) {
      EXPECT_THAT(Draw(7, "test").some(count, limit), testing::ElementsAreArray(all.data(), count));
    }
  }
}

TEST(Draw, EveryOrderComesUp) {
  std::set<std::vector<std::size_t>> orders;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    orders.insert(Draw(seed, "test").some(4, 4));
  }

  EXPECT_EQ(orders.size(), 24);
}

TEST(Draw, AFewOfVeryManyCostNoMoreThanAFew) { EXPECT_EQ(Draw(1, "test").some(5, std::size_t{1} << 60U).size(), 5); }

}  // namespace
}  // namespace samesink
