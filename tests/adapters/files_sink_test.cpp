#include <gmock/gmock.h>
#include <sys/stat.h>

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
  EXPECT_THAT(rows_of(snapshot.tables.at("*")), ElementsAre("id=1 v=0.5f", "id=2 v='1.50'"));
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
  EXPECT_THAT(csv_changes("id,v\n1,1.50\n", "id,v\n1,1.5\n"), ElementsAre("changed a.csv 1"));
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
