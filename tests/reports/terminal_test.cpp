#include <gmock/gmock.h>

#include "reports/render.h"
#include "tests/reports/samples.h"

namespace samesink::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Terminal, TellsAFailedCheck) {
  EXPECT_EQ(render_terminal(failed_report(), {}), R"(
)");
  std::cout << render_terminal(failed_report(), {})
            << render_terminal(parse_json_report(render_json(passed_report()), "x"), {});
}

}  // namespace
}  // namespace samesink::test
