#include "adapters/base/toml_table.h"

#include <gmock/gmock.h>

#include "tests/support/folder.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::StartsWith;

TomlTable table_with(const std::string& keys) { return *TomlTable::parse("[job]\n" + keys, "t.toml").table("job"); }

/// What reading `a = VALUE` with `getter` throws.
template <typename Getter, typename... Bounds>
std::string error_of(const std::string& value, Getter getter, Bounds... bounds) {
  return user_error_of([&] { std::ignore = (table_with("a = " + value).*getter)("a", bounds...); });
}

TEST(TomlTable, ReadsEachKindAndGivesNothingForAnAbsentKey) {
  const TomlTable table = table_with("s = ' Log'\nb = true\nn = 3\nd = '2m'\nenv = { Z = '1', A = '2' }");

  EXPECT_THAT(table.keys(), ElementsAre("s", "b", "n", "d", "env"));
  EXPECT_EQ(table.choice("s", {"batch", "log"}), "log");
  EXPECT_EQ(table.boolean("b"), true);
  EXPECT_EQ(table.integer("n", 1), 3);
  EXPECT_EQ(table.number("n"), 3.0);
  EXPECT_EQ(table.duration("n"), std::chrono::seconds(3));
  EXPECT_EQ(table.duration("d"), std::chrono::minutes(2));
  EXPECT_THAT(table.string_table("env"), ElementsAre(Pair("Z", "1"), Pair("A", "2")));
  EXPECT_THAT(table.integers("n", 0), ElementsAre(3));
  EXPECT_EQ(table.string("none"), std::nullopt);
  EXPECT_THAT(table.strings("none"), IsEmpty());
}

TEST(TomlTable, AWrongValueIsNamedWithItsPlace) {
  EXPECT_THAT(error_of("1", &TomlTable::string), StartsWith("t.toml:2:5: job.a must be a string"));
  EXPECT_THAT(error_of("''", &TomlTable::required_string), HasSubstr("is empty"));
  EXPECT_THAT(error_of("'true'", &TomlTable::boolean), HasSubstr("true or false"));
  EXPECT_THAT(error_of("1.5", &TomlTable::integer, 0, 9), HasSubstr("whole numbers"));
  EXPECT_THAT(error_of("10", &TomlTable::integer, 0, 9), HasSubstr("the most is 9"));
  EXPECT_THAT(error_of("[]", &TomlTable::integer, 0, 9), HasSubstr("not a list"));
  EXPECT_THAT(error_of("'soon'", &TomlTable::duration), HasSubstr("length of time"));
  EXPECT_THAT(error_of("['a', 1]", &TomlTable::strings), HasSubstr("list of strings"));
  EXPECT_THAT(error_of("[{}]", &TomlTable::table), HasSubstr("single brackets"));
}

TEST(TomlTable, AnUnknownKeyGetsTheNearestKnownOne) {
  EXPECT_EQ(user_error_of([] { table_with("run = 'x'\ntimout = 1").allow_only({"run", "timeout"}); }),
            "t.toml:3:1: unknown key \"job.timout\"\ndid you mean \"timeout\"?");
}

TEST(TomlTable, ACommandIsAShellLineOrAnArgv) {
  EXPECT_THAT(table_with("a = 'x | y'").command("a")->argv, ElementsAre("/bin/sh", "-c", "x | y"));
  EXPECT_EQ(table_with("a = ['x', 'a b']").command("a")->text, "x 'a b'");
  EXPECT_THAT(error_of("[]", &TomlTable::command), HasSubstr("is empty"));
}

TEST(TomlTable, APathMustStayInsideTheProject) {
  EXPECT_EQ(table_with("a = './out/../lake/'").inner_path("a"), "lake");
  EXPECT_EQ(table_with("a = './'").inner_path("a"), ".");
  for (const char* outside : {"'/srv/a'", "'out/../../a'"}) {
    EXPECT_THAT(error_of(outside, &TomlTable::inner_path), HasSubstr("outside the pipeline's folder"));
  }
}

TEST(TomlTable, LoadsAFileSavedOnWindowsAndExplainsOneThatItCannot) {
  std::string deep_key = "a";
  for (int part = 0; part < 100'000; ++part) {
    deep_key += ".a";
  }
  const Folder folder({{"windows", "\xEF\xBB\xBFn = 1\r\n"}, {"curly", "\na = “x”"}, {"deep", deep_key + " = 1"}});
  const auto load_error = [&](const char* name) {
    return user_error_of([&] { std::ignore = TomlTable::load(folder / name); });
  };

  EXPECT_EQ(TomlTable::load(folder / "windows").integer("n", 0), 1);
  EXPECT_THAT(load_error("curly"), HasSubstr("curly:2:5: not valid TOML"));
  EXPECT_THAT(load_error("deep"), HasSubstr("more than 200 parts"));
  EXPECT_THAT(load_error("absent"), HasSubstr("cannot read"));
}

}  // namespace
}  // namespace samesink::test
