#include "tests/support/property.h"

namespace samesink::test {
namespace {

TEST(Property, RunsAsManyCasesAsItIsAskedFor) {
  int runs = 0;

  check_property([&](int /*any*/) { ++runs; }, 7);

  EXPECT_EQ(runs, 7);
}

TEST(Property, AFailureIsShrunkEvenInTheLastCases) {
  int last_failure = 0;
  const std::function below_ten = [&] {
    const int number = *rc::gen::resize(100, rc::gen::inRange(0, 1'000'000));
    last_failure = number < 10 ? last_failure : number;
    RC_ASSERT(number < 10);
  };

  EXPECT_FALSE(holds_in(1, below_ten));
  EXPECT_EQ(last_failure, 10);
}

}  // namespace
}  // namespace samesink::test
