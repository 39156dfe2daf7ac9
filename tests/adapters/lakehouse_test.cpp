#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/adapters/local_sink.h"

namespace samesink::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::Optional;

constexpr const char* kDelta = "type = 'delta'\npath = 'orders'";
constexpr const char* kDuckdb = "type = 'duckdb'\npath = 'my shop.duckdb'";

/// Needs an environment with the duckdb command, deltalake and pyarrow.
class Lakehouse : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("SAMESINK_TOOLENV");
    if (folder == nullptr || *folder == '\0') {
      GTEST_SKIP() << "SAMESINK_TOOLENV is not set";
    }
    tools_ = fs::path(folder) / "bin";
    ::setenv("SAMESINK_DUCKDB", (tools_ / "duckdb").c_str(), 1);
    // With no delta-rs to be found, Delta is read by our own reader. e2e/lake_test.py has the other.
    ::setenv("XDG_CACHE_HOME", empty_.path().c_str(), 1);
    ::setenv("PATH", "/usr/bin:/bin", 1);
  }
  void TearDown() override { ::unsetenv("SAMESINK_DUCKDB"); }

  void duckdb(const LocalSink& sink, const std::string& database, const std::string& sql) const {
    sink.run({tools_ / "duckdb", database, "-c", sql});
  }

  void python(const LocalSink& sink, const std::string& code) const {
    // Leaving through os._exit skips the writers' thread pools, which can abort at interpreter shutdown.
    sink.run({tools_ / "python", "-c",
              "import os, pyarrow as pa\nfrom deltalake import DeltaTable, write_deltalake as write\n" + code +
                  "\nos._exit(0)"});
  }

 private:
  fs::path tools_;
  Folder empty_;
};

TEST(DuckdbCommand, WhenItIsMissingTheErrorSaysHowToGetIt) {
  ::setenv("SAMESINK_DUCKDB", "./absent", 1);
  EXPECT_THAT(user_error_of([] { const LocalSink sink(kDuckdb); }), HasSubstr("samesink fetch duckdb"));
  ::unsetenv("SAMESINK_DUCKDB");
}

TEST_F(Lakehouse, ParquetValuesStayExact) {
  LocalSink sink("type = 'files'\npath = 'a [*].parquet'");
  duckdb(sink, ":memory:", R"(COPY (SELECT 9007199254740993 AS n, 12345678901234567890.12 AS d, 'nan'::DOUBLE AS f,
      '' AS e, NULL::TEXT AS z, e'a,"\n' AS "t "" ", [1, 2] AS l, true AS b) TO 'a [*].parquet')");

  EXPECT_THAT(
      rows_of(sink->snapshot().tables.at("a [*].parquet")),
      ElementsAre("n=9007199254740993 d=12345678901234567890.12 f=nanf e='' z=null t \" ='a,\"\n' l='[1, 2]' b=true"));
}

TEST_F(Lakehouse, ParquetPoolsByPartitionAndOneBadFileSpoilsNoOther) {
  LocalSink sink("type = 'files'\npath = 'lake'");
  duckdb(sink, ":memory:", "COPY (SELECT i, i % 2 AS p FROM range(3) t(i)) TO 'lake' (FORMAT parquet, PARTITION_BY p)");
  const Snapshot clean = sink->snapshot();
  EXPECT_THAT(rows_of(clean.tables.at("p=0/*")), ElementsAre("i=0", "i=2"));

  const std::string bytes = sink.workspace.read("lake/p=1/data_0.parquet");
  duckdb(sink, ":memory:", "COPY (SELECT 1::BIGINT AS i) TO 'lake/p=1/data_9.parquet' (COMPRESSION zstd)");
  sink.workspace.write("lake/p=1/a1.parquet", bytes.substr(0, bytes.size() / 2));
  sink.workspace.write("lake/p=1/a2.parquet", bytes.substr(0, 20) + "PAR1");
  EXPECT_THAT(symptoms_of(clean, sink->snapshot()),
              ElementsAre("corrupt p=1/a1.parquet 0", "corrupt p=1/a2.parquet 0", "duplicate p=1/* 1"));
}

TEST_F(Lakehouse, DecimalsAndJsonAreComparedByValue) {
  LocalSink sink("type = 'files'\npath = 'a.parquet'");
  duckdb(sink, ":memory:", R"(COPY (SELECT 1.5 AS d, '{"a": 1, "b": 2}'::JSON AS j) TO 'a.parquet')");
  const Snapshot clean = sink->snapshot();
  duckdb(sink, ":memory:", R"(COPY (SELECT 1.500 AS d, '{"b":2,"a":1}'::JSON AS j) TO 'a.parquet')");

  EXPECT_THAT(symptoms_of(clean, sink->snapshot()), IsEmpty());
}

TEST_F(Lakehouse, TheOrderOfAMapOrAStructDoesNotCountButThatOfAListDoes) {
  LocalSink sink(kDuckdb);
  const auto holding = [&](const std::string& value) {
    duckdb(sink, "my shop.duckdb", "CREATE OR REPLACE TABLE t AS SELECT " + value + " AS v");
    return sink->snapshot();
  };
  const Snapshot clean = holding("[{a: MAP {'x, ''{': 0.3::DOUBLE, 'y': 2}, b: [1, 2]}]");

  EXPECT_THAT(symptoms_of(clean, holding("[{b: [1, 2], a: MAP {'y': 2, 'x, ''{': 0.1::DOUBLE + 0.2}}]")), IsEmpty());
  EXPECT_EQ(symptoms_of(clean, holding("[{a: MAP {'x, ''{': 2, 'y': 0.3::DOUBLE}, b: [1, 2]}]")).size(), 1);
  EXPECT_EQ(symptoms_of(clean, holding("[{a: MAP {'x, ''{': 0.3::DOUBLE, 'y': 2}, b: [2, 1]}]")).size(), 1);
}

TEST_F(Lakehouse, ParquetPartsAreJoinedByColumnName) {
  LocalSink sink("type = 'files'\npath = '.'");
  const std::string prelude =
      "import pyarrow.parquet as pq\n"
      "def part(n, *rows): pq.write_table(pa.Table.from_pylist(list(rows)), f'part-{n}.parquet')\n";
  python(sink, prelude + "part(1, dict(id=1, note='x', at=dict(a=1, b=2)), dict(id=2, at=dict(a=3)))");
  const Snapshot clean = sink->snapshot();
  python(sink,
         prelude + "part(1, dict(at=dict(b=2, a=1), note='x', id=1)); part(2, dict(id=2, at=dict(a=3))); part(3)");

  EXPECT_THAT(symptoms_of(clean, sink->snapshot()), IsEmpty());
}

TEST_F(Lakehouse, ASchemaMayBeNamedLikeItsFile) {
  LocalSink sink("type = 'duckdb'\npath = 'raw.duckdb'");
  duckdb(sink, "raw.duckdb", "CREATE SCHEMA raw.raw; CREATE TABLE raw.raw.t AS SELECT 1 AS n");

  EXPECT_THAT(rows_of(sink->snapshot().tables.at("raw.t")), ElementsAre("n=1"));
}

TEST_F(Lakehouse, AQueryOverOtherFilesSeesThemChange) {
  LocalSink sink(kDuckdb);
  for (const std::string number : {"1", "2"}) {
    sink.workspace.write("a.csv", "n\n" + number + "\n");
    Table rows;
    EXPECT_EQ(sink->query("FROM '" + (sink.workspace / "a.csv").string() + "'", rows), std::nullopt);
    EXPECT_THAT(rows_of(rows), ElementsAre("n=" + number));
  }
}

TEST_F(Lakehouse, FilesThatWereReadBeforeStartNoCommand) {
  LocalSink sink("type = 'files'\npath = 'lake'", {{"lake/_SUCCESS", ""}});
  duckdb(sink, ":memory:", "COPY (SELECT 1 AS i) TO 'lake/a1.parquet'");
  const Snapshot clean = sink->snapshot();
  fs::rename(sink.workspace / "lake/a1.parquet", sink.workspace / "lake/b2.parquet");
  ::setenv("SAMESINK_DUCKDB", "./absent", 1);

  EXPECT_THAT(symptoms_of(clean, sink->snapshot()), IsEmpty());
}

TEST_F(Lakehouse, DuckdbGivesEveryTableWithWhatItsLogHolds) {
  LocalSink sink(kDuckdb);
  EXPECT_THAT(symptoms_of({}, sink->snapshot()), IsEmpty());
  duckdb(sink, "my shop.duckdb", R"(PRAGMA disable_checkpoint_on_shutdown; CREATE SEQUENCE ids; CREATE SCHEMA raw;
      CREATE TABLE "it's
.a ""t""" (id INT PRIMARY KEY DEFAULT nextval('ids'), v DOUBLE); INSERT INTO "it's
.a ""t""" (v) VALUES (0.5); CREATE TABLE raw.empty (x TEXT); CREATE VIEW seven AS SELECT 7 AS n;
      CREATE TABLE nulls AS SELECT NULL::INT AS x FROM range(2);)");
  const std::string log = sink.workspace.read("my shop.duckdb.wal");

  const Snapshot snapshot = sink->snapshot();

  ASSERT_THAT(table_names(snapshot), ElementsAre("it's\n.a \"t\"", "nulls", "raw.empty"));
  const Table& table = snapshot.tables.begin()->second;
  EXPECT_THAT(rows_of(table), ElementsAre("id=1 v=0.5f"));
  EXPECT_THAT(table.key, ElementsAre("id"));
  EXPECT_THAT(table.generated, ElementsAre("id"));
  EXPECT_THAT(rows_of(snapshot.tables.at("nulls")), ElementsAre("x=null", "x=null"));
  EXPECT_THAT(snapshot.tables.at("raw.empty").columns(), ElementsAre("x"));
  EXPECT_EQ(sink.workspace.read("my shop.duckdb.wal"), log);
  EXPECT_TRUE(sink.type->owns("my shop.duckdb.wal"));

  Table rows;
  EXPECT_EQ(sink->query("SELECT n, 'it''s' AS s FROM seven; -- a view", rows), std::nullopt);
  EXPECT_THAT(rows_of(rows), ElementsAre("n=7 s='it's'"));
  EXPECT_THAT(sink->query("FROM nowhere", rows), Optional(HasSubstr("nowhere")));
  EXPECT_THAT(sink->query("DROP TABLE nulls", rows), Optional(HasSubstr("SELECT")));
}

TEST_F(Lakehouse, ADamagedDuckdbFileIsUnreadable) {
  LocalSink sink(kDuckdb);
  duckdb(sink, "my shop.duckdb", "CREATE TABLE t AS FROM range(5)");
  const std::string whole = sink.workspace.read("my shop.duckdb");

  for (const std::size_t size : {0, 4096, 20'000}) {
    sink.workspace.write("my shop.duckdb", whole.substr(0, size));
    EXPECT_THAT(sink->snapshot().unreadable, ElementsAre(Key(""))) << size;
  }
}

TEST_F(Lakehouse, DeltaGivesTheCurrentVersionFromACheckpointAndLaterCommits) {
  LocalSink sink(kDelta);
  EXPECT_THAT(symptoms_of({}, sink->snapshot()), IsEmpty());
  python(sink, R"(
write('orders', pa.table({'id': [1, 2, 3], 'day': ["it's 50%", None, 'b']}), partition_by=['day'])
DeltaTable('orders').delete('id = 3')
DeltaTable('orders').create_checkpoint()
write('orders', pa.table({'id': [4], 'day': ['b'], 'tags': [['x']]}), mode='append', schema_mode='merge')
os.remove('orders/_delta_log/00000000000000000000.json'))");
  sink.workspace.write("orders/day=b/uncommitted.parquet", "torn");
  sink.workspace.write("orders/_delta_log/00000000000000000003.json#1", "{");

  EXPECT_THAT(rows_of(sink->snapshot().tables.at("orders")),
              ElementsAre("id=1 day='it's 50%' tags=null", "id=2 day=null tags=null", "id=4 day='b' tags='[x]'"));
  Table rows;
  EXPECT_EQ(sink->query("SELECT sum(id) AS total FROM orders", rows), std::nullopt);
  EXPECT_THAT(rows_of(rows), ElementsAre("total=7"));

  sink.workspace.write("orders/_delta_log/00000000000000000004.json", "{\"commitInfo\":{}}");
  EXPECT_EQ(sink->snapshot().unreadable.at("orders"), "its log lacks version 3");
  sink.workspace.write("orders/_delta_log/00000000000000000003.json", "{\"add\":");
  EXPECT_THAT(sink->snapshot().unreadable.at("orders"), HasSubstr("is not valid JSON"));
}

TEST_F(Lakehouse, ADeltaCheckpointsStatisticsMayBeInfinite) {
  LocalSink sink(kDelta);
  python(sink, R"(
write('orders', pa.table({'id': [1]}))
DeltaTable('orders').create_checkpoint()
os.remove('orders/_delta_log/00000000000000000000.json'))");
  duckdb(sink, ":memory:", R"(SET VARIABLE part = 'orders/_delta_log/00000000000000000000.checkpoint.parquet';
      CREATE TABLE actions AS SELECT *, {'least': '-inf'::DOUBLE, 'most': 'nan'::DOUBLE} AS stats_parsed
      FROM read_parquet(getvariable('part'));
      COPY actions TO 'orders/_delta_log/00000000000000000000.checkpoint.parquet')");

  EXPECT_THAT(rows_of(sink->snapshot().tables.at("orders")), ElementsAre("id=1"));
}

TEST_F(Lakehouse, ADeltaFeatureThatWeCannotReadIsAnErrorAndALostFileIsDamage) {
  const std::string schema =
      R"("schemaString":"{\"fields\":[{\"name\":\"id\",\"type\":\"long\"}]}","partitionColumns":[])";
  LocalSink sink(kDelta, {{"orders/_delta_log/00000000000000000000.json",
                           R"({"protocol":{"minReaderVersion":3,"readerFeatures":["deletionVectors"]}})"
                           "\n{\"metaData\":{" +
                               schema + "}}"}});
  EXPECT_THAT(sink->snapshot().tables.at("orders").columns(), ElementsAre("id"));

  const auto after = [&](const std::string& action) {
    sink.workspace.write("orders/_delta_log/00000000000000000001.json", action);
    return user_error_of([&] { std::ignore = sink->snapshot(); });
  };
  EXPECT_THAT(after(R"({"protocol":{"minReaderVersion":3,"readerFeatures":["typeWidening"]}})"),
              HasSubstr("typeWidening"));
  EXPECT_THAT(after(R"({"protocol":{"minReaderVersion":4}})"), HasSubstr("reader version 4"));
  EXPECT_THAT(after(R"({"metaData":{"configuration":{"delta.columnMapping.mode":"name"},)" + schema + "}}"),
              HasSubstr("column mapping"));
  EXPECT_THAT(after(R"({"add":{"path":"a","partitionValues":{},"deletionVector":{"pathOrInlineDv":"x"}}})"),
              HasSubstr("deletion vectors"));
  EXPECT_EQ(after(R"({"add":{"path":"a%20b","partitionValues":{}}})"), "no error");
  EXPECT_EQ(sink->snapshot().unreadable.at("orders"), "its log needs a b, which is missing");
}

}  // namespace
}  // namespace samesink::test
