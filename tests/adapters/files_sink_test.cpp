#include <gmock/gmock.h>
#include <sys/stat.h>

#include <random>

#include "adapters/compare/stems.h"
#include "tests/adapters/local_sink.h"

namespace samesink::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;

constexpr const char* kFilesSpec = "type = 'files'\npath = 'out'\n";

Snapshot snapshot_of(const Files& files, const std::string& keys = "") {
  LocalSink sink(kFilesSpec + keys);
  for (const auto& [name, content] : files) {
    sink.workspace.write("out/" + name, content);
  }
  return sink->snapshot();
}

std::vector<std::string> changes(const Files& clean, const Files& now, const CompareRules& rules = {}) {
  return symptoms_of(snapshot_of(clean), snapshot_of(now), rules);
}

std::vector<std::string> csv_changes(const std::string& clean, const std::string& now) {
  return changes({{"a.csv", clean}}, {{"a.csv", now}});
}

TEST(FilesSink, APartWithOnlyTheHeaderOfTheOthersHoldsNoRow) {
  const std::string rows = "s3_key,bytes\na,1\n";

  EXPECT_THAT(changes({{"part-2.csv", rows}}, {{"part-1.csv", "s3_key,bytes\n"}, {"part-2.csv", rows}}), IsEmpty());
}

TEST(FilesSink, JsonWithPythonsNanIsStillComparedByColumn) {
  for (const char* name : {"a.jsonl", "a.json"}) {
    const Files clean = {{name, R"({"at": 1, "mean": NaN, "range": [-Infinity, Infinity], "note": "\" NaN"})"}};
    const auto with_mean = [&](const std::string& mean) {
      return Files{{name, R"({"note":"\" NaN","range":[-Infinity,Infinity],"at":2,"mean":)" + mean + "}"}};
    };

    EXPECT_THAT(changes(clean, with_mean("NaN"), {.ignore = {"at"}}), IsEmpty()) << name;
    EXPECT_FALSE(changes(clean, with_mean("\"NaN\""), {.ignore = {"at"}}).empty()) << name;
  }
}

TEST(FilesSink, ALineThatStatesTheDelimiterIsNoRow) {
  const Files clean = {{"part-1.csv", "sep=;\r\nid;at\r\n1;10\r\n2;10\r\n"}};
  const Files now = {{"part-1.csv", "sep=;\r\nid;at\r\n1;11\r\n"}, {"part-2.csv", "sep=;\r\nid;at\r\n2;11\r\n"}};

  EXPECT_THAT(changes(clean, now, {.ignore = {"at"}}), IsEmpty());
  EXPECT_FALSE(csv_changes("sep=;\nid;n\n1;2\n", "sep=;\nid;n\nsep=;\n1;2\n").empty());
}

TEST(FilesSink, IgnoringAColumnCalledContentLeavesWholeFilesCompared) {
  const Files clean = {{"report.txt", "a"}};
  const Files now = {{"report.txt", "b"}};

  EXPECT_EQ(changes(clean, now, {.ignore = {"content"}}).size(), 1);
  EXPECT_THAT(changes(clean, now, {.ignore = {"report.txt.content"}}), IsEmpty());
}

TEST(FilesSink, NumberedFilesPoolByFolderAndHiddenOnesAreSkipped) {
  const Snapshot snapshot = snapshot_of({{"rejected.csv", "id\n9\n"},
                                         {"part-1.csv", "id;v\r\n1;0.5\r\n"},
                                         {"part-2.TSV", "v\tid\n1.50\t2\n"},
                                         {"day=1/log.jsonl.3", "{\"id\":3}\n"},
                                         {"day=1/part-00000-ab.json", "{\"id\":4}\n"},
                                         {"_SUCCESS", ""},
                                         {".hidden/part-3.csv", "id\n5\n"}});

  ASSERT_THAT(table_names(snapshot), ElementsAre("*", "day=1/*", "rejected.csv"));
  EXPECT_THAT(rows_of(snapshot.tables.at("*")), ElementsAre("id=1 v=0.5f", "id=2 v=1.50f"));
  EXPECT_THAT(rows_of(snapshot.tables.at("day=1/*")), ElementsAre("id=3", "id=4"));
}

TEST(FilesSink, APathMayBeOneFileOrNothingYet) {
  LocalSink sink("type = 'files'\npath = 'data/_2024.jsonl'");
  EXPECT_THAT(symptoms_of({}, sink->snapshot()), IsEmpty());

  sink.workspace.write("data/_2024.jsonl", "{\"a\":1}\n");
  EXPECT_THAT(rows_of(sink->snapshot().tables.at("_2024.jsonl")), ElementsAre("a=1"));
}

TEST(FilesSink, HowRowsAreSpreadAndOrderedDoesNotMatter) {
  EXPECT_THAT(changes({{"p1.csv", "id,7d_sum\n1,a\n2,b\n"}},
                      {{"x7.csv", "7d_sum,id\nb,2\n"}, {"x8.csv", "id,7d_sum\n1,a"}, {"x9.csv", "id,7d_sum\n"}}),
              IsEmpty());
  EXPECT_THAT(csv_changes("k,sum\na,0.3\n", "k,sum\na,0.30000000000000004\n"), IsEmpty());
}

TEST(FilesSink, NoDamageIsForgiven) {
  EXPECT_THAT(csv_changes("id,v\n1,25\n", "id,v\n1,25\nid,v\n"), ElementsAre("extra a.csv 1"));
  EXPECT_THAT(csv_changes("id,v\n1,25\n", "id,v\n1,2"), ElementsAre("changed a.csv 1"));
  EXPECT_THAT(csv_changes("id,v\n1,\n", "id,v\n1"), ElementsAre("changed a.csv 1"));
  EXPECT_THAT(csv_changes("id,v\n1,\"a\"\n", "id,v\n1,\"a"), ElementsAre("changed a.csv 1"));
  EXPECT_THAT(csv_changes("id\n1\n", "id\n1\n\n"), ElementsAre("extra a.csv 1"));
  EXPECT_THAT(csv_changes("id,v\n1,a\n2,b\n", "1,a\nid,v\n2,b\n"), ::testing::Not(IsEmpty()));
  EXPECT_THAT(changes({{"a.jsonl", "{\"a\":1}\n"}}, {{"a.jsonl", "{\"a\":1}\n{\"a"}}), ElementsAre("extra a.jsonl 1"));
}

TEST(FilesSink, CsvWithoutAHeaderMayBeReorderedButNotRepeated) {
  EXPECT_THAT(csv_changes("1,a\n2,b\n", "2,b\n1,a\n"), IsEmpty());
  EXPECT_THAT(csv_changes("ann,oslo\nbo,rome\n", "bo,rome\nann,oslo\n"), IsEmpty());
  EXPECT_THAT(csv_changes("r1,n/a\nx2,4\n", "x2,4\nr1,n/a\n"), IsEmpty());
  EXPECT_THAT(csv_changes("1,a\n", "1,a\n1,a\n"), ElementsAre("duplicate a.csv 1"));
  EXPECT_THAT(changes({{"p1.csv", "r1,ann\n"}}, {{"p1.csv", "r1,ann\n"}, {"p2.csv", "r1,ann\n"}}),
              ElementsAre("duplicate * 1"));
}

TEST(FilesSink, ARowThatLooksLikeAHeaderMayMove) {
  for (const std::string odd : {"kettle,waiting,\n", "kettle,waiting,never\n", "kettle,waiting,n/a\n"}) {
    const std::string lamp = "lamp,mended,2026-02-11\n";
    const std::string radio = "radio,mended,2026-02-12\n";
    const Files clean = {{"p1.csv", (odd + lamp).append(radio)}};
    EXPECT_THAT(csv_changes(odd + lamp, lamp + odd), IsEmpty());
    EXPECT_THAT(changes(clean, {{"p1.csv", lamp + radio}, {"p2.csv", odd}}), IsEmpty());
    EXPECT_THAT(changes(clean, {{"p1.csv", lamp + radio}}), ElementsAre("missing * 1"));
  }
  EXPECT_THAT(changes({{"p1.csv", "ann,oslo\n"}, {"p2.csv", "bo,rome\n"}},
                      {{"p1.csv", "ann,oslo\n"}, {"p2.csv", "bo,rome\n"}, {"p3.csv", "bo,rome\n"}}),
              ElementsAre("duplicate * 1"));
}

TEST(FilesSink, AHeaderThatLooksLikeARowMayLeadAnyNumberOfParts) {
  for (const std::string header : {"shop,2023,2024\n", "shop,00:00,12:00\n", "1,2023,2024\n"}) {
    const Files clean = {{"p1.csv", header + "7,10,20\n8,30,40\n"}};
    EXPECT_THAT(changes(clean, {{"p1.csv", header + "7,10,20\n"}, {"p2.csv", header + "8,30,40\n"}}), IsEmpty());
    EXPECT_THAT(changes(clean, {*clean.begin(), {"p2.csv", header}}), IsEmpty()) << header;
    EXPECT_THAT(changes(clean, {*clean.begin(), {"p2.csv", header + "7,10,20\n"}}), ElementsAre("duplicate * 1"));
  }
  const Files rows = {{"p1.csv", "7,10,20\n8,30,40\n"}};
  EXPECT_THAT(changes(rows, {*rows.begin(), {"p2.csv", "7,10,20\n"}}), ElementsAre("duplicate * 1"));
}

TEST(FilesSink, TheSourceTellsARowOfWordsFromAHeader) {
  const auto records = std::make_shared<Table>();
  records->add(Fields{{"name", Value::of_text("ann")}, {"city", Value::of_text("oslo")}});
  const Files clean = {{"p1.csv", "ann,oslo\nbo,rome\n"}};

  EXPECT_THAT(changes(clean, {*clean.begin(), {"p2.csv", "ann,oslo\n"}}, {.source_records = records}),
              ElementsAre("duplicate * 1"));
  EXPECT_THAT(
      changes({{"a.csv", "name,city\nbo,rome\n"}}, {{"a.csv", "bo,rome\nname,city\n"}}, {.source_columns = {"name"}}),
      ::testing::Not(IsEmpty()));
}

TEST(FilesSink, NumbersGetTheToleranceInAnySpelling) {
  using Cells = std::vector<std::pair<std::string, std::string>>;
  const auto differences = [](const std::string& a, const std::string& b) {
    return csv_changes("k;v\nx;" + a + "\n", "k;v\nx;" + b + "\n").size();
  };
  for (const auto& [a, b] : Cells{{"1.585000135E7", "1.5850001349999998E7"},
                                  {"1.0E7", "9999999.999999998"},
                                  {"0.29999999999999999", "0.30000000000000004"},
                                  {"2.999999999999999889e-01", "3.000000000000000444e-01"},
                                  {"0.00", "-0.00"},
                                  {"0", "5.55112e-17"},
                                  {"1.50", "1.5"},
                                  {"0,3", "0,30000000000000004"}}) {
    EXPECT_EQ(differences(a, b), 0) << a;
  }
  for (const auto& [a, b] : Cells{{"007", "7"},
                                  {"6", "6.0"},
                                  {"0e12", "0e34"},
                                  {"1,5", "1,50"},
                                  {"4.8E7", "4.800000003E7"},
                                  {"123456789012345678901.12", "123456789012345678901.13"}}) {
    EXPECT_EQ(differences(a, b), 1) << a;
  }
}

TEST(FilesSink, OnlyPartsOfOneStemPool) {
  const std::string row = "{\"id\":1}\n";
  const auto moved = [&](const std::string& from, const std::string& to) {
    return changes({{from + ".jsonl", row}}, {{to + ".jsonl", row}});
  };

  EXPECT_THAT(moved("accepted-0001", "rejected-0001"), ElementsAre("missing accepted* 1", "extra rejected* 1"));
  EXPECT_THAT(moved("d/2024-01-02_ok", "d/2024-01-02_late"), ElementsAre("missing d/*ok* 1", "extra d/*late* 1"));
  EXPECT_EQ(moved("claims-9f3a77c1", "claims-rejected-9f3a77c1").size(), 2);
  EXPECT_EQ(moved("good1", "bad1").size(), 2);
  EXPECT_THAT(moved("sales-2024-Jan-31T0800", "sales-2024-Feb-01T0900"), IsEmpty());
  EXPECT_THAT(moved("part-1-ag", "part-1-ah"), IsEmpty());
  EXPECT_THAT(moved("part-00000-1b9d6bcd-bbfd-4b2d-c000.snappy", "part-00007-abcdefab-9b5d-face-c001"), IsEmpty());
  EXPECT_THAT(changes({{"a-ok-1.csv", "id,at\n1,5\n"}, {"a-late-1.csv", "id,at\n2,5\n"}},
                      {{"a-ok-1.csv", "id,at\n1,6\n"}, {"a-late-1.csv", "id,at\n2,6\n"}}, {.ignore = {"*-ok-*.at"}}),
              ElementsAre("changed *late* 1"));
}

TEST(FilesSink, RandomNamesMakeNoStems) {
  const std::string digits = "0123456789";
  const std::string lower = "abcdefghijklmnopqrstuvwxyz";
  const std::string upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const std::vector<std::pair<std::string, std::string>> kinds = {
      {"part-00000-########-####-####-####-############-c000.snappy.parquet", digits + "abcdef"},
      {"########.csv", digits + "abcdef"},
      {"part-1-########.csv", digits + lower},
      {"part-1-########.csv", lower},
      {"tmp########.csv", digits + lower + "_"},
      {"part-1.######.csv", digits + lower + upper},
      {"01HQ######################.csv", digits + upper},
      {"#####################.csv", digits + lower + upper + "-_"}};
  std::mt19937 random(7);
  for (const auto& kind : kinds) {
    const auto draw = [&] {
      std::string name = kind.first;
      for (char& c : name) {
        c = c == '#' ? kind.second[random() % kind.second.size()] : c;
      }
      return name;
    };
    int split = 0;
    for (int check = 0; check < 2000; ++check) {
      const auto stems = stems_of({draw(), draw()}, {draw(), draw()});
      split += std::ranges::all_of(stems, [&](const auto& one) { return one.second == stems.begin()->second; }) ? 0 : 1;
    }
    EXPECT_EQ(split, 0) << kind.first << " from " << kind.second;
  }
  EXPECT_TRUE(is_part_name("part-qZkXwe.csv"));
  EXPECT_FALSE(is_part_name("lateOrdersEU.csv"));
}

TEST(FilesSink, ByNameMakesEachFileATable) {
  const auto day = [](const std::string& name) { return snapshot_of({{name, "id\n1\n"}}, "by_name = true"); };

  EXPECT_THAT(symptoms_of(day("2024-01-02.csv"), day("2024-01-03.csv")),
              ElementsAre("missing 2024-01-02.csv 1", "extra 2024-01-03.csv 1"));
}

TEST(FilesSink, APartitionMayBeginWithAnUnderscoreAndOtherHiddenRowsAreNamed) {
  Files files = {{"_day=1/p1.csv", "id\n1\n"},     {"_day=1/_rejected/p1.csv", "id\n2\n"}, {"_late.jsonl", "1\n"},
                 {"_temporary/p1.csv", "id\n3\n"}, {"_skipped/p1.csv", "id\n4\n"},         {"_SUCCESS", ""}};
  const Snapshot before = snapshot_of(files, "exclude = ['_skipped']");
  files["_late.jsonl"] = "2\n";

  EXPECT_THAT(table_names(before), ElementsAre("_day=1/*"));
  ASSERT_THAT(before.not_compared,
              ElementsAre(Key("the hidden file _late.jsonl"), Key("the hidden folder _day=1/_rejected/")));
  EXPECT_NE(snapshot_of(files).not_compared.begin()->second, before.not_compared.begin()->second);
}

TEST(FilesSink, JsonIsComparedByValueAndOtherFilesByBytes) {
  const Files clean = {{"a.json", R"({"x": 1, "y": [1, 2]})"}};
  EXPECT_THAT(changes(clean, {{"a.json", "{\n\"y\":[1,2],\n\"x\":1}"}}), IsEmpty());
  EXPECT_THAT(changes(clean, {{"a.json", R"({"x": 1, "y": [2, 1]})"}}), ElementsAre("changed a.json 1"));
  EXPECT_THAT(changes(clean, {{"a.json", R"({"x": 1)"}}), ElementsAre("corrupt a.json 0"));
  EXPECT_THAT(changes(clean, {{"a.json.tmp", ""}}), ElementsAre("missing a.json 1", "debris a.json.tmp 1"));
  EXPECT_THAT(changes({{"a.json", "[1,2]"}}, {{"a.json", "[2,1]"}}), ElementsAre("changed a.json 2"));
  EXPECT_THAT(changes({{"b", std::string(9000, 'x') + "1"}}, {{"b", std::string(9000, 'x') + "2"}}),
              ElementsAre("changed b 1"));
}

TEST(FilesSink, ExcludeAndIgnoreReachPooledFilesByTheirPaths) {
  EXPECT_THAT(table_names(snapshot_of({{"tmp/a1.csv", "a\n"}, {"run1.jsonl", "1"}, {"b.txt", ""}},
                                      "exclude = ['tmp', 'run*']")),
              ElementsAre("b.txt"));
  for (const char* glob : {"at", "d.at", "d/*.at", "*.csv.at"}) {
    EXPECT_THAT(changes({{"d/p1.csv", "id,at\n1,5\n"}}, {{"d/p2.csv", "id,at\n1,6\n"}}, {.ignore = {glob}}), IsEmpty());
  }
}

TEST(FilesSink, GzipIsReadThroughAllItsMembersAndMustBeWhole) {
  LocalSink sink(kFilesSpec);
  sink.run({"sh", "-c", "mkdir out; for i in 1 2; do seq 20000 | gzip >> out/a.jsonl.gz; done"});
  EXPECT_EQ(sink->snapshot().tables.at("a.jsonl.gz").size(), 40'000);

  fs::resize_file(sink.workspace / "out/a.jsonl.gz", fs::file_size(sink.workspace / "out/a.jsonl.gz") - 1);
  EXPECT_THAT(sink->snapshot().unreadable, ElementsAre(Key("a.jsonl.gz")));
}

TEST(FilesSink, LinksAreFollowedAndLoopsAndFifosAreDebris) {
  LocalSink sink(kFilesSpec, {{"v2/a.csv", "id\n1\n"}});
  fs::create_directory_symlink("v2", sink.workspace / "out");
  const Snapshot clean = sink->snapshot();
  EXPECT_THAT(table_names(clean), ElementsAre("a.csv"));

  fs::create_directory_symlink(".", sink.workspace / "out/again");
  fs::create_symlink("self", sink.workspace / "out/self");
  ::mkfifo((sink.workspace / "out/pipe.csv").c_str(), 0600);
  EXPECT_THAT(symptoms_of(clean, sink->snapshot()),
              ElementsAre("debris again 1", "debris pipe.csv 1", "debris self 1"));
}

TEST(FilesSink, SparksLogSaysWhichFilesCount) {
  const auto entry = [](const std::string& name) {
    return R"({"path":"file:///old/out/)" + name + R"(","action":"add"})";
  };
  Files files = {{"_spark_metadata/0", "v1\n" + entry("part-0.csv")},
                 {"_spark_metadata/1.compact", "v1\n" + entry("k=a%20b/part-1.csv")},
                 {"_spark_metadata/2", "v1\n" + entry("k=a%20b/part-2.csv")},
                 {"_spark_metadata/.3.tmp", "v1\n" + entry("k=a%20b/part-3.csv")},
                 {"k=a b/part-1.csv", "1\n"},
                 {"k=a b/part-2.csv", "2\n"},
                 {"k=a b/part-3.csv", "3\n"}};
  EXPECT_THAT(rows_of(snapshot_of(files).tables.at("k=a b/*")), ElementsAre("column1=1", "column1=2"));
  EXPECT_THAT(snapshot_of(files).unreadable, IsEmpty());

  files.erase("k=a b/part-2.csv");
  EXPECT_THAT(snapshot_of(files).unreadable, ElementsAre(Key("k=a b/part-2.csv")));
  files["_spark_metadata/2"] = "v1\n{\"pa";
  EXPECT_THAT(snapshot_of(files).unreadable, ElementsAre(Key("_spark_metadata")));
}

TEST(FilesSink, WhatIsPastALimitIsRefused) {
  LocalSink sink(kFilesSpec, {{"out/a.jsonl", std::string(600, '[')}});
  EXPECT_THAT(user_error_of([&] { std::ignore = sink->snapshot(); }), AllOf(HasSubstr("a.jsonl"), HasSubstr("nested")));

  fs::resize_file(sink.workspace / "out/a.jsonl", kLargestSink + 1);
  EXPECT_THAT(user_error_of([&] { std::ignore = sink->snapshot(); }), HasSubstr("more than 1 GiB"));
}

TEST(CommandSink, ComparesWhatDumpPrintsAndResets) {
  LocalSink sink("type = 'command'\ndump = 'cat store'\nreset = 'rm store'", {{"store", "{\"a\":1}\nplain\n"}});
  EXPECT_TRUE(sink.type->traits().external);
  EXPECT_THAT(rows_of(sink->snapshot().tables.at("dump")), ElementsAre("(unparsed line)='plain'", "a=1"));

  sink->reset();
  EXPECT_THAT(sink->snapshot().unreadable.at(""), HasSubstr("`cat store` exited with 1: cat: store"));
  EXPECT_THAT(user_error_of([&] { sink->reset(); }), HasSubstr("cannot reset sink out"));
}

TEST(CommandSink, AMissingProgramIsTheUsersErrorAndNoFinding) {
  LocalSink sink("type = 'command'\ndump = './absent'");

  EXPECT_FALSE(sink.type->traits().external);
  EXPECT_THAT(user_error_of([&] { std::ignore = sink->snapshot(); }), HasSubstr("cannot dump sink out"));
}

}  // namespace
}  // namespace samesink::test
