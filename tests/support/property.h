#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <utility>

namespace samesink::test {

inline constexpr int kMostCases = 1000;

/// rapidcheck takes its settings from the environment, once for the whole process. So it is asked for the most cases
/// that any property wants, and the surplus is passed over.
template <typename Result, typename... Arguments>
bool holds_in(int cases, const std::function<Result(Arguments...)>& property) {
  ::setenv("RC_PARAMS", ("seed=1 max_success=" + std::to_string(kMostCases)).c_str(), 0);
  // A case keeps its randomness while it is shrunk, and so its number.
  std::map<rc::Random, int> numbers;
  const rc::Gen<int> case_number([&](const rc::Random& random, int /*size*/) {
    return rc::shrinkable::just(numbers.try_emplace(random, static_cast<int>(numbers.size())).first->second);
  });
  return rc::check([&](const std::decay_t<Arguments>&... arguments) {
    if (*case_number.as("case number") < cases) {
      return property(arguments...);
    }
    RC_SUCCEED("enough cases");
    return Result();
  });
}

/// Checks a rapidcheck property under a fixed seed, so that a test never depends on luck. RC_PARAMS overrides that.
template <typename Property>
void check_property(Property&& property, int cases = 200) {
  ASSERT_LE(cases, kMostCases);
  EXPECT_TRUE(holds_in(cases, std::function(std::forward<Property>(property))))
      << "rapidcheck's counterexample is above";
}

}  // namespace samesink::test
