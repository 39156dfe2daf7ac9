#include <gmock/gmock.h>

#include "adapters/base/text.h"
#include "adapters/sinks/postgres/protocol.h"
#include "tests/adapters/served_sink.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

std::string psql(const std::vector<std::string>& statements) {
  std::string line = "psql -XqAt -v ON_ERROR_STOP=1";
  for (const std::string& statement : statements) {
    line += " -c " + shell_quote(statement);
  }
  return line;
}

class PostgresProxy : public ::testing::Test {
 protected:
  PostgresProxy() {
    db.run(psql({"CREATE TABLE t (n int PRIMARY KEY)"}));
    EXPECT_THAT(db.gate.take_requests(), ElementsAre("db: CREATE TABLE t (n int PRIMARY KEY) [commits]"));
  }

  ServedSink db{"db", "type = 'postgres'"};
};

/// libpq itself, for what psycopg2 does not reach: pipeline mode and COPY in an extended query.
constexpr const char* kLibpq = R"(
import ctypes
pq = ctypes.CDLL("libpq.so.5")
pq.PQconnectdb.restype = pq.PQgetResult.restype = ctypes.c_void_p
pq.PQresStatus.restype = ctypes.c_char_p
c = ctypes.c_void_p(pq.PQconnectdb(b""))
def send(sql): pq.PQsendQueryParams(c, sql.encode(), 0, None, None, None, None, 0)
def show(count):
    for _ in range(count):
        result = pq.PQgetResult(c) or pq.PQgetResult(c)
        print(pq.PQresStatus(pq.PQresultStatus(ctypes.c_void_p(result))).decode()[6:], end=" ")
)";

TEST_F(PostgresProxy, SimpleQueriesAndCopyAreLabelledAndClassified) {
  db.run("echo 7 | " + psql({"begin", "-- why\nINSERT  INTO t\n VALUES (1);", "SELECT count(*) FROM t", "end;",
                             "COPY t FROM STDIN", "SELECT pg_advisory_lock(1)", "COPY t TO STDOUT"}));

  EXPECT_THAT(db.gate.take_requests(),
              ElementsAre("db: begin [reads]", "db: INSERT INTO t VALUES (1)", "db: SELECT count(*) FROM t [reads]",
                          "db: COMMIT [commits]", "db: COPY t FROM STDIN", "db: (rows) COPY t FROM STDIN [commits]",
                          "db: SELECT pg_advisory_lock(1) [commits]", "db: COPY t TO STDOUT [commits]"));
  EXPECT_THAT(db.rows(), ElementsAre("t: n=1", "t: n=7"));
}

TEST_F(PostgresProxy, ADropBeforeTheCommitLosesTheWorkAndOneAfterKeepsIt) {
  const std::string load = R"py(
import os, psycopg2
with psycopg2.connect(os.environ["DATABASE_URL"]) as connection:
    connection.cursor().execute("INSERT INTO t VALUES (%s)", [1]))py";

  db.gate.script(at("db: COMMIT", Ruling::kDrop));
  EXPECT_THAT(db.python(load).errors, HasSubstr("server closed the connection"));
  EXPECT_THAT(db.rows(), IsEmpty());

  db.gate.script({}, at("db: COMMIT", Ruling::kDrop));
  EXPECT_THAT(db.python(load).errors, HasSubstr("server closed the connection"));
  EXPECT_THAT(db.rows(), ElementsAre("t: n=1"));
}

TEST_F(PostgresProxy, EachStatementOfAPipelineIsARequest) {
  EXPECT_EQ(db.run_python(std::string(kLibpq) + R"py(
pq.PQenterPipelineMode(c)
for sql in "BEGIN", "INSERT INTO t VALUES (1)", "COMMIT", "INSERT INTO t VALUES (2)":
    send(sql)
pq.PQsendFlushRequest(c); pq.PQflush(c); show(4)
pq.PQpipelineSync(c); show(1)
for sql in "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (3)", "INSERT INTO t VALUES (4)":
    send(sql)
pq.PQpipelineSync(c); send("INSERT INTO t VALUES (5)"); pq.PQpipelineSync(c); show(6))py"),
            "COMMAND_OK COMMAND_OK COMMAND_OK COMMAND_OK PIPELINE_SYNC "
            "FATAL_ERROR PIPELINE_ABORTED PIPELINE_ABORTED PIPELINE_SYNC COMMAND_OK PIPELINE_SYNC");

  EXPECT_THAT(db.gate.take_requests(),
              ElementsAre("db: BEGIN [reads]", "db: INSERT INTO t VALUES (1)", "db: COMMIT [commits]",
                          "db: INSERT INTO t VALUES (2)", "db: COMMIT [commits]", "db: INSERT INTO t VALUES (1)",
                          "db: (sync)", "db: INSERT INTO t VALUES (5) [commits]"));
  EXPECT_THAT(db.rows(), ElementsAre("t: n=1", "t: n=2", "t: n=5"));
}

TEST_F(PostgresProxy, CopyWorksInAnExtendedQueryAndAfterABadRow) {
  EXPECT_EQ(db.run_python(std::string(kLibpq) + R"(
for row in b"x\n", b"1\n":
    send("COPY t FROM STDIN"); show(1)
    pq.PQputCopyData(c, row, 2); pq.PQputCopyEnd(c, None); show(1); pq.PQgetResult(c))"),
            "COPY_IN FATAL_ERROR COPY_IN COMMAND_OK");

  EXPECT_THAT(db.gate.take_requests(),
              ElementsAre("db: COPY t FROM STDIN", "db: (rows) COPY t FROM STDIN", "db: (sync)",
                          "db: COPY t FROM STDIN", "db: (rows) COPY t FROM STDIN", "db: COMMIT [commits]"));
  EXPECT_THAT(db.rows(), ElementsAre("t: n=1"));
}

TEST_F(PostgresProxy, PreparedStatementsShowTheirSql) {
  db.folder.write("script.sql", "\\set n random(1, 1)\nINSERT INTO t VALUES (:n) ON CONFLICT DO NOTHING;\n");
  db.run("pgbench -n -M prepared -t 2 -f script.sql");

  EXPECT_THAT(db.gate.take_requests(),
              IsSupersetOf({"db: (prepare) INSERT INTO t VALUES ($1) ON CONFLICT DO NOTHING [reads]",
                            "db: INSERT INTO t VALUES ($1) ON CONFLICT DO NOTHING [commits]",
                            "db: INSERT INTO t VALUES ($1) ON CONFLICT DO NOTHING [commits]"}));
}

TEST_F(PostgresProxy, LargeCopiesPassBothWaysAndAnEarlyErrorEndsOne) {
  db.run(psql({"CREATE TABLE wide (line text CHECK (line <> 'bad'))"}));
  const std::string lines = "head -c 20000000 /dev/zero | tr '\\0' x | fold -w 100000";

  EXPECT_THAT(db.shell("(echo bad; " + lines + ") | " + psql({"COPY wide FROM STDIN"})).errors, HasSubstr("violates"));
  EXPECT_EQ(db.run(lines + " | " + psql({"COPY wide FROM STDIN", "COPY wide TO STDOUT"}) + " | wc -c"), "20000200");
}

TEST_F(PostgresProxy, AWaiterIsReportedAndNoBackendOutlastsQuiesce) {
  std::promise<void> locked;
  db.gate.script({}, [&](const Effect& request) {
    if (request.label == "db: LOCK t") {
      locked.set_value();
    }
    return Ruling::kProceed;
  });
  auto holder = db.in_background(psql({"BEGIN", "LOCK t", "SELECT pg_sleep(600)"}));
  locked.get_future().wait();
  EXPECT_TRUE(db.gate.await_waiting());
  auto waiter = db.in_background(psql({"INSERT INTO t VALUES (1)"}));

  EXPECT_TRUE(db.gate.await_waiting());
  EXPECT_EQ(db->capture(true), nullptr);
  EXPECT_FALSE(db->append("t", {{{"n", Value::of_text("2")}}}));
  db->quiesce();

  EXPECT_EQ(db.gate.in_flight(), 0);
  EXPECT_NE(holder.get().exit_code, 0);
  // Which of the two ends first is up to the server, so the insert may have happened by now, but cannot later.
  waiter.wait();
  EXPECT_EQ(db.run(psql({"SELECT count(*) FROM pg_stat_activity WHERE query ~ '^(INSERT|SELECT pg_sleep)'"})), "0");
}

TEST_F(PostgresProxy, OnlyWhatCommutesWithOtherConnectionsIsOfTheSession) {
  db.run(psql({"SET work_mem = '8MB'", "SET ROLE samesink", "BEGIN", "SAVEPOINT a"}));

  EXPECT_THAT(db.gate.take_requests(),
              ElementsAre("db: SET work_mem = '8MB' [session]", "db: SET ROLE samesink [reads]", "db: BEGIN [reads]",
                          "db: SAVEPOINT a [session]"));
}

TEST_F(PostgresProxy, APollingLoopIsReportedAsWaiting) {
  auto poller =
      db.in_background(psql({"DO $$ BEGIN WHILE NOT EXISTS (TABLE t) LOOP PERFORM pg_sleep(0.05); END LOOP; END $$"}));

  EXPECT_TRUE(db.gate.await_waiting());
  EXPECT_TRUE(db->append("t", {{{"n", Value::of_text("1")}}}));
  EXPECT_EQ(poller.get().exit_code, 0);
}

TEST_F(PostgresProxy, TheServerReadsAPrivateFileOfTheWorkspaceAndThatIsALook) {
  db.folder.write("in/it's.csv", "7\n");
  std::filesystem::permissions(db.folder / "in", std::filesystem::perms::owner_all);
  const std::string copy = "COPY t FROM '" + (db.folder / "in/it''s.csv").string() + "'";
  db.run(psql({copy, "DO $$ BEGIN TRUNCATE t; " + copy + "; END $$"}));

  EXPECT_THAT(db.rows(), ElementsAre("t: n=7"));
  EXPECT_THAT(db.gate.take_requests(),
              ElementsAre("read in/it's.csv", HasSubstr("db: COPY"), "read in/it's.csv", HasSubstr("db: DO")));
  EXPECT_THAT(db->snapshot().warnings, IsEmpty());

  const ProgramResult written = db.shell(psql({"COPY t TO '" + (db.folder / "in/out.csv").string() + "'", "NOTIFY a"}));
  EXPECT_EQ(written.exit_code != 0, ::geteuid() == 0);
  EXPECT_THAT(db->snapshot().warnings, ::testing::Contains(HasSubstr("itself writes a file")));
}

TEST_F(PostgresProxy, AKilledWaiterDoesNotCommitOnceTheLockIsFree) {
  const auto until = [](const std::string& file) { return "until [ -e " + file + " ]; do sleep 0.01; done"; };
  auto holder = db.in_background(psql({"BEGIN", "LOCK t", "\\! touch locked; " + until("release"), "COMMIT"}));
  auto waiter = db.in_background(until("locked") + "; " + psql({"INSERT INTO t VALUES (1)"}) + " & " + until("kill") +
                                 "; kill -KILL $!");
  ASSERT_TRUE(db.gate.await_waiting());
  db.folder.write("kill", "");
  EXPECT_EQ(waiter.get().exit_code, 0);
  while (db.gate.in_flight() > 0) {
    std::this_thread::yield();
  }
  db.folder.write("release", "");

  EXPECT_EQ(holder.get().exit_code, 0);
  db->quiesce();
  EXPECT_THAT(db.rows(), IsEmpty());
}

TEST_F(PostgresProxy, CancelAndNotifyReachTheirEnds) {
  EXPECT_EQ(db.run_python(R"py(
import psycopg2, select, threading
a, b = psycopg2.connect(""), psycopg2.connect("")
a.autocommit = b.autocommit = True
a.cursor().execute("LISTEN news")
b.cursor().execute("NOTIFY news, 'hello'")
while not a.notifies:
    select.select([a], [], []); a.poll()
print(a.notifies[0].payload)
done = threading.Event()
def cancel():
    while not done.wait(0.05): a.cancel()
threading.Thread(target=cancel).start()
try:
    a.cursor().execute("SELECT pg_sleep(600)")
except psycopg2.errors.QueryCanceled:
    print("cancelled")
finally:
    done.set())py"),
            "hello\ncancelled");
}

TEST_F(PostgresProxy, RefusesOtherDatabasesWrongPasswordsAndOtherProtocols) {
  EXPECT_THAT(db.shell("psql -X -d postgres -c SELECT").errors, HasSubstr("it asked for \"postgres\""));
  EXPECT_THAT(db.shell("PGPASSWORD=wrong psql -X -c SELECT").errors, HasSubstr("password authentication failed"));
  EXPECT_THAT(db.shell("PGSSLMODE=require psql -X -c SELECT").errors, HasSubstr("does not support SSL"));
  EXPECT_NE(db.shell("curl -s http://127.0.0.1:$PGPORT/").exit_code, 0);
  EXPECT_THAT(db.gate.take_requests(), IsEmpty());

  db.run("psql -X -c \"SELECT '$PGPASSWORD'\"");
  EXPECT_THAT(db.gate.take_requests(), ElementsAre("db: SELECT '***' [reads]"));
}

TEST(PostgresSql, OnlyWhatCertainlyReadsCountsAsARead) {
  using postgres::read_sql;
  using enum postgres::Verb;

  EXPECT_THAT(read_sql("select 'a;b', $x$;$x$, E'\\';' /* ; /* ; */ ; */ from \"t;\"; ;").verbs, ElementsAre(kRead));
  for (const char* sql :
       {"SELECT * FROM t FOR UPDATE", "SELECT 1 INTO u", "SELECT s.\"f\" (1)", "SELECT nextval('s')",
        "SELECT etl.count(1)", "WITH d AS (DELETE FROM t) SELECT", "ROLLBACK TO a", "SET CONSTRAINTS ALL IMMEDIATE"}) {
    EXPECT_THAT(read_sql(sql).verbs, ElementsAre(kWrite)) << sql;
  }
  EXPECT_THAT(read_sql("START TRANSACTION; COMMIT AND CHAIN; commit work and no chain; ABORT").verbs,
              ElementsAre(kBegin, kCommitAndChain, kCommit, kRollback));
}

TEST(PostgresSql, LabelsAreShortValidAndFreeOfPasswords) {
  const auto label = [](const std::string& sql) { return Labeller{"db", {}}(postgres::read_sql(sql).shown); };

  EXPECT_EQ(label("ALTER ROLE a PASSWORD 'it''s' LOGIN"), "db: ALTER ROLE a PASSWORD '***' LOGIN");
  EXPECT_EQ(label("DO $$ CREATE ROLE a password 'x'; $$"), "db: DO $$ CREATE ROLE a password '***'; $$");
  EXPECT_EQ(label("DO 'CREATE ROLE a PASSWORD ''x'';'"), "db: DO 'CREATE ROLE a PASSWORD '***';'");
  EXPECT_EQ(label("SELECT f('password=x port=1', 'pg://u:x@h/d')"),
            "db: SELECT f('password=*** port=1', 'pg://u:***@h/d')");
  EXPECT_EQ(label(std::string(99, 'x') + "é and more"), "db: " + std::string(99, 'x') + " ...");
}

}  // namespace
}  // namespace samesink::test
