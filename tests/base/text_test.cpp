#include "adapters/base/text.h"

#include <gmock/gmock.h>

#include "adapters/base/toml_table.h"
#include "adapters/os/subprocess.h"
#include "tests/support/property.h"

namespace samesink::test {
namespace {

using std::chrono::milliseconds;

/// Every ASCII character but NUL.
std::string ascii_text() {
  return *rc::gen::container<std::string>(rc::gen::resize(100, rc::gen::inRange<char>(1, 127)));
}

TEST(Glob, AStarCrossesSlashesAndTheWholeTextMustMatch) {
  EXPECT_TRUE(glob_matches("write *.csv", "write out/day=1/a.csv"));
  EXPECT_FALSE(glob_matches("write a", "write a.csv"));
  EXPECT_TRUE(any_glob_matches({"x", "?"}, "y"));
  EXPECT_FALSE(any_glob_matches({}, ""));
}

TEST(Glob, AnEscapedTextMatchesItselfAlone) {
  EXPECT_FALSE(glob_matches(glob_escape("a*"), "ab"));
  check_property([] {
    const std::string text = ascii_text();
    RC_ASSERT(glob_matches(glob_escape(text), text));
    RC_ASSERT(!glob_matches(glob_escape(text), text + "x"));
  });
}

TEST(Suggest, OffersANearChoiceOrElseAllOfThem) {
  EXPECT_EQ(suggest("Timout", {"retries", "timeout"}), "did you mean \"timeout\"?");
  EXPECT_EQ(suggest("colour", {"retries", "timeout"}), "the choices are: retries, timeout");
  EXPECT_EQ(suggest("x", {}), "");
}

TEST(Text, PluralsTrimsAndJoins) {
  EXPECT_EQ(plural(1, "row"), "1 row");
  EXPECT_EQ(plural(0, "row"), "0 rows");
  EXPECT_EQ(plural(2, "batch", "batches"), "2 batches");
  EXPECT_EQ(trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(lower_case("AbÉ"), "abÉ");
  EXPECT_EQ(join({"a", "", "b"}, ","), "a,,b");
}

TEST(Quote, TheShellReadsAQuotedWordBack) {
  EXPECT_EQ(shell_quote("out/a-1.csv"), "out/a-1.csv");
  for (const std::string word : {"", "a b", "it's", "$HOME `x` \\ \"", "a\nb", "*", "~"}) {
    EXPECT_EQ(run_program({.argv = {"sh", "-c", "printf '[%s]' " + shell_quote(word)}}).output, "[" + word + "]");
  }
}

TEST(Quote, TomlReadsAQuotedStringBack) {
  check_property([] {
    const std::string text = ascii_text() + "\x7Fé";
    RC_ASSERT(TomlTable::parse("a = " + toml_quote(text), "t.toml").string("a") == text);
  });
}

TEST(Duration, TakesAUnitOrMeansSeconds) {
  EXPECT_EQ(parse_duration("250ms"), milliseconds(250));
  EXPECT_EQ(parse_duration(" 1.5 M "), milliseconds(90'000));
  EXPECT_EQ(parse_duration("2h"), milliseconds(7'200'000));
  EXPECT_EQ(parse_duration("3"), milliseconds(3000));
  for (const char* text : {"", "s", "-1s", "5 days", "nan", "1e99h"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace samesink::test
