#include "adapters/compare/diff.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "adapters/compare/json_value.h"
#include "tests/adapters/local_sink.h"
#include "tests/support/property.h"

namespace samesink::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

/// One table, "t", from rows written as JSON arrays.
Snapshot table_of(const Names& columns, const std::string& rows, const Names& key = {}) {
  Snapshot snapshot;
  Table& table = snapshot.tables["t"];
  table.kind = Table::Kind::kRelation;
  table.key = key;
  for (const std::string& name : columns) {
    table.column(name);
  }
  const std::vector<Fields> arrays = *json_elements("[" + rows + "]");
  for (const Fields& array : arrays) {
    Row row;
    const std::vector<Fields> cells = *json_elements(array.at(0).second.text);
    row.reserve(cells.size());
    for (const Fields& cell : cells) {
      row.push_back(cell.at(0).second);
    }
    table.add(row);
  }
  return snapshot;
}

Snapshot with_serial(Snapshot snapshot) {
  snapshot.tables["t"].key = snapshot.tables["t"].generated = {"id"};
  return snapshot;
}

Difference only(const Snapshot& clean, const Snapshot& now, const CompareRules& rules = {}) {
  const std::vector<Difference> differences = diff("out", clean, now, rules);
  EXPECT_EQ(differences.size(), 1);
  return differences.at(0);
}

TEST(Diff, TellsTheSymptomsApart) {
  const Snapshot clean = table_of({"id", "v"}, "[1,10], [2,20], [3,30]", {"id"});
  const Snapshot now = table_of({"id", "v"}, "[1,10], [1,10], [1,10], [3,31], [4,40]");

  ASSERT_THAT(symptoms_of(clean, now), ElementsAre("duplicate t 2", "missing t 1", "changed t 1", "extra t 1"));
  const std::vector<Difference> differences = diff("out", clean, now, {});
  EXPECT_EQ(differences[0].rows.at(0).clean_count, 1);
  EXPECT_EQ(differences[0].rows.at(0).count, 3);
  EXPECT_EQ(differences[2].rows.at(0).clean_cells.at(1).text, "30");
  EXPECT_EQ(differences[2].rows.at(0).cells.at(1).text, "31");
  EXPECT_THAT(differences[2].confined_to, IsEmpty());
}

TEST(Diff, PairsByTheSourcesKeyWhereThereIsNoPrimaryKey) {
  const Snapshot clean = table_of({"ID", "v"}, "[1,10], [2,20]");
  const Snapshot now = table_of({"ID", "v"}, "[1,11], [3,30]");

  EXPECT_THAT(symptoms_of(clean, now), ElementsAre("missing t 2", "extra t 2"));
  EXPECT_THAT(symptoms_of(clean, now, {.source_keys = {{"other"}, {"id"}}}),
              ElementsAre("missing t 1", "changed t 1", "extra t 1"));
}

TEST(Diff, TypesAndLargeIntegersCount) {
  for (const char* other : {R"(["9007199254740992"])", "[9007199254740993]", "[9007199254740992.0]", "[null]", "[]"}) {
    EXPECT_THAT(symptoms_of(table_of({"v"}, "[9007199254740992]"), table_of({"v"}, other)), ElementsAre("changed t 1"));
  }
}

TEST(Diff, ARelationCountsEvenWhenEmptyAndSoDoItsColumns) {
  EXPECT_EQ(only(table_of({"v"}, ""), {}).note, "the table is missing");
  EXPECT_THAT(symptoms_of({}, table_of({"v"}, "[1]")), ElementsAre("extra t 1"));
  const Difference column = only(table_of({"v"}, "[1]"), table_of({"v", "w"}, "[1,2]"));
  EXPECT_EQ(column.note, "column w is new");
  EXPECT_THAT(column.confined_to, ElementsAre("w"));
  EXPECT_THAT(symptoms_of({}, {.tables = {{"rows", {}}}}), IsEmpty());
}

TEST(Diff, ExcludeAndIgnoreAreGlobs) {
  const Snapshot clean = table_of({"id", "loaded_at"}, "[1,5]");
  const Snapshot now = table_of({"id", "loaded_at"}, "[1,6]");

  for (const char* glob : {"loaded_at", "*_at", "t.loaded_at", "*.loaded*"}) {
    EXPECT_THAT(symptoms_of(clean, now, {.ignore = {glob}}), IsEmpty()) << glob;
  }
  for (const char* glob : {"u.loaded_at", "t*", "id"}) {
    EXPECT_THAT(symptoms_of(clean, now, {.ignore = {glob}}), ElementsAre("changed t 1")) << glob;
  }
  EXPECT_THAT(symptoms_of(clean, {.unreadable = {{"t", "torn"}}}, {.exclude = {"t*"}}), IsEmpty());
  EXPECT_THAT(symptoms_of(clean, {.unreadable = {{"", "torn"}}}, {.exclude = {"*"}}), ElementsAre("corrupt  0"));
}

TEST(Diff, ExpiringTablesAreSkippedOnlyWhenAsked) {
  Snapshot clean = table_of({"v"}, "[1]");
  clean.tables["t"].expires = true;

  EXPECT_THAT(symptoms_of(clean, {}), ElementsAre("missing t 1"));
  EXPECT_THAT(symptoms_of(clean, {}, {.skip_expiring = true}), IsEmpty());
}

TEST(Diff, NamesTheFewestColumnsToIgnore) {
  const Names columns = {"k", "sum", "stamp"};
  const Difference difference = only(table_of(columns, "[1,0.3,100], [2,0.5,100]"),
                                     table_of(columns, "[1,0.30000000000000004,200], [2,0.5,201]"));

  EXPECT_THAT(difference.confined_to, ElementsAre("stamp"));
  EXPECT_FALSE(difference.only_generated);
  EXPECT_EQ(difference.float_drift, 0);
}

TEST(Diff, GeneratedIdsAloneMeanNothingAndHideNoDuplicate) {
  const Snapshot clean = with_serial(table_of({"id", "v"}, "[1,10], [2,20]"));

  EXPECT_TRUE(only(clean, table_of({"id", "v"}, "[1,20], [2,10]")).only_generated);
  EXPECT_FALSE(only(clean, table_of({"id", "v"}, "[1,20], [2,20]")).only_generated);
  const Difference twice = only(clean, table_of({"id", "v"}, "[1,10], [2,10], [3,20]"));
  EXPECT_EQ(twice.symptom, Symptom::kDuplicate);
  EXPECT_EQ(twice.count, 1);
  EXPECT_FALSE(twice.only_generated);
}

TEST(Diff, ARowIdThatTheSourceSuppliesIsNotGenerated) {
  Snapshot clean = table_of({"id", "v"}, "[1,10], [2,20]", {"id"});
  clean.tables["t"].maybe_generated = "id";
  const Snapshot swapped = table_of({"id", "v"}, "[1,20], [2,10]");

  EXPECT_TRUE(only(clean, swapped).only_generated);
  EXPECT_FALSE(only(clean, swapped, {.source_columns = {"Id", "v"}}).only_generated);
}

TEST(Diff, IdsThatNoCounterWouldGiveAreThePipelines) {
  const auto only_generated = [](const std::string& clean, const std::string& now) {
    return diff("out", with_serial(table_of({"id", "v"}, clean)), table_of({"id", "v"}, now), {}).at(0).only_generated;
  };

  EXPECT_FALSE(only_generated("[4711,10], [8852,20]", "[1203,10], [8852,20]"));
  EXPECT_TRUE(only_generated("[5001,10], [5002,20]", "[9001,10], [9002,20]"));
  EXPECT_TRUE(only_generated("[1000,10], [2000,20]", "[3000,10], [4000,20]"));
}

TEST(Diff, IdsThatCameWithTheirRowsFromTheSourceAreThePipelines) {
  const Snapshot source = table_of({"sale", "item", "buyer"}, "[1,10,7], [2,20,5], [3,10,4], [4,20,9]");
  const CompareRules rules{.source_records = std::make_shared<Table>(source.tables.at("t"))};
  const auto only_generated = [&](const std::string& clean, const std::string& now) {
    return diff("out", with_serial(table_of({"id", "v"}, clean)), table_of({"id", "v"}, now), rules)
        .at(0)
        .only_generated;
  };

  EXPECT_FALSE(only_generated("[7,10], [5,20]", "[4,10], [5,20]"));
  EXPECT_TRUE(only_generated("[1,10], [2,20]", "[3,10], [4,20]"));
  EXPECT_TRUE(only_generated("[1,10], [4,20]", "[2,10], [3,20]"));
}

TEST(Diff, FloatsGetTheToleranceAndSmallDriftIsMeasured) {
  const Snapshot clean = table_of({"v", "nested"}, R"([6, [0.3, "0.3"]])");

  EXPECT_THAT(symptoms_of(clean, table_of({"v", "nested"}, R"([6.000000000000001, [0.30000000000000004, "0.3"]])")),
              IsEmpty());
  EXPECT_EQ(only(clean, table_of({"v", "nested"}, R"([6, [0.3, "0.30000000000000004"]])")).float_drift, 0);
  EXPECT_THAT(only(table_of({"v"}, "[1.0]"), table_of({"v"}, "[1.0000001]")).float_drift, DoubleNear(1e-7, 1e-10));
  EXPECT_EQ(
      only(table_of({"v"}, "[1.0], [2.0]", {"v"}), table_of({"v"}, "[1.0000001]"), {.tolerance = 1e-3}).float_drift, 0);
}

TEST(Diff, NearEqualFloatsThatSortDifferentlyStillMatch) {
  EXPECT_THAT(symptoms_of(table_of({"a", "b"}, "[1.0, 5.5], [1.0000000000001, 2.5]"),
                          table_of({"a", "b"}, "[1.0000000000001, 5.5], [1.0, 2.5]")),
              IsEmpty());
  EXPECT_THAT(
      symptoms_of(table_of({"v"}, "[100.0], [101.0]"), table_of({"v"}, "[101.0], [102.0]"), {.tolerance = 0.01}),
      IsEmpty());
}

using Points = std::vector<std::pair<int, int>>;

Points small_points(std::size_t count) {
  const auto coordinate = rc::gen::resize(100, rc::gen::inRange(0, 4));
  return *rc::gen::container<Points>(count, rc::gen::pair(coordinate, coordinate));
}

Snapshot points_table(const Points& points, bool swap_columns = false) {
  Snapshot snapshot;
  for (const auto& [x, y] : points) {
    Fields fields = {{"x", Value::of_float(100 + x)}, {"y", Value::of_float(100 + y)}};
    std::swap(fields[0], fields[swap_columns ? 1 : 0]);
    snapshot.tables["t"].add(fields);
  }
  return snapshot;
}

TEST(DiffLaw, TablesAreEqualExactlyWhenSomePairingIsWithinTolerance) {
  check_property(
      [] {
        const Points clean = small_points(*rc::gen::resize(100, rc::gen::inRange(0, 6)));
        Points now = small_points(clean.size());
        const bool equal = diff("out", points_table(clean), points_table(now), {.tolerance = 0.015}).empty();
        const auto near = [](auto a, auto b) {
          return std::abs(a.first - b.first) <= 1 && std::abs(a.second - b.second) <= 1;
        };
        bool pairable = false;
        std::ranges::sort(now);
        do {
          pairable = pairable || std::ranges::equal(clean, now, near);
        } while (std::ranges::next_permutation(now).found);
        RC_ASSERT(equal == pairable);
      },
      1000);
}

TEST(DiffLaw, TheOrderOfRowsAndColumnsChangesNothing) {
  check_property([](unsigned seed) {
    const Points clean = small_points(*rc::gen::inRange(0, 12));
    Points now = small_points(*rc::gen::inRange(0, 12));
    const CompareRules rules{.source_keys = {{"x"}}};
    const Names symptoms = symptoms_of(points_table(clean), points_table(now), rules);
    std::ranges::shuffle(now, std::mt19937(seed));
    RC_ASSERT(symptoms_of(points_table(clean, true), points_table(now), rules) == symptoms);
    RC_ASSERT(symptoms.empty() == std::ranges::is_permutation(clean, now));
  });
}

TEST(DiffLaw, TheCountsExplainTheSizeAndTheAdviceIsTrue) {
  check_property([] {
    const Points clean = small_points(*rc::gen::inRange(0, 6));
    const Points now = small_points(*rc::gen::inRange(0, 6));
    std::size_t size = clean.size();
    for (const Difference& found : diff("out", points_table(clean), points_table(now), {.source_keys = {{"x"}}})) {
      size += found.symptom == Symptom::kDuplicate || found.symptom == Symptom::kExtra ? found.count : 0;
      size -= found.symptom == Symptom::kMissing ? found.count : 0;
      RC_ASSERT(diff("out", points_table(clean), points_table(now), {.ignore = found.confined_to}).empty() ==
                !found.confined_to.empty());
    }
    RC_ASSERT(size == now.size());
  });
}

TEST(JsonValue, SpacingAndKeyOrderVanishButNumbersStayExact) {
  EXPECT_EQ(json_value(R"( {"b": [1.0, 2, null], "a": 123456789012345678901234567890} )")->text,
            R"({"a":123456789012345678901234567890,"b":[1.0,2,null]})");
  EXPECT_EQ(json_value("1e2"), Value::of_float(100));
  EXPECT_NE(json_value("[2,1]"), json_value("[1,2]"));
}

TEST(JsonValue, FieldsKeepTheirOrderAndOtherValuesBecomeOneField) {
  EXPECT_EQ(json_fields(R"({"z":"x","a":{}})"),
            (Fields{{"z", Value::of_text("x")}, {"a", {Value::Kind::kJson, "{}"}}}));
  EXPECT_EQ(json_fields("true"), (Fields{{"value", {Value::Kind::kBoolean, "true"}}}));
  EXPECT_EQ(json_elements(R"([{"a":"x"}, "y"])"),
            (std::vector<Fields>{{{"a", Value::of_text("x")}}, {{"value", Value::of_text("y")}}}));
  EXPECT_EQ(json_elements("{}"), std::nullopt);
}

TEST(JsonValue, WhatIsNotJsonGivesNothingAndWhatIsTooDeepIsRefused) {
  for (const std::string& text : Names{"", "{", "1 2", std::string("1\0x", 3)}) {
    EXPECT_EQ(json_value(text), std::nullopt) << text;
  }
  EXPECT_THAT(user_error_of([] { std::ignore = json_value(std::string(kDeepestJson + 1, '[')); }), HasSubstr("512"));
}

}  // namespace
}  // namespace samesink::test
