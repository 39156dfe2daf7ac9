#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "adapters/base/text.h"
#include "adapters/sinks/postgres/admin.h"
#include "tests/adapters/local_sink.h"
#include "tests/adapters/served_sink.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Optional;

std::string sql(ServedSink& db, const std::string& text) {
  db.folder.write("script.sql", text);
  return db.run("psql -XqAt -v ON_ERROR_STOP=1 -f script.sql");
}

class PostgresState : public ::testing::Test {
 protected:
  /// Checks that `change` gives another digest, and that restoring undoes it.
  void expect_undone(const std::string& change) {
    SCOPED_TRACE(change);
    const auto before = db->capture(false);
    const std::vector<std::string> rows = db.rows();
    sql(db, change);
    EXPECT_NE(db->capture(true)->digest, before->digest);
    db->restore(*before);
    EXPECT_EQ(db->capture(true)->digest, before->digest);
    EXPECT_EQ(db.rows(), rows);
  }

  ServedSink db{"db", "type = 'postgres'\nexclude = ['log']"};
};

constexpr const char* kSchema = R"(
CREATE SCHEMA "odd schema";
CREATE TABLE "odd schema"."it's ""t""" (t text, n numeric, f float8, b bytea, j jsonb, a int[], at timestamptz, ok bool);
INSERT INTO "odd schema"."it's ""t""" VALUES
  (E'a,"\\(''', 1.50, 0.1, 'hi', '{"b": 1, "a": [2]}', '{1,NULL}', '2024-01-01 01:00+01', true),
  ('', NULL, NULL, NULL, 'null', NULL, NULL, NULL);
CREATE TABLE parent (id serial PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);
CREATE TABLE child (id int GENERATED ALWAYS AS IDENTITY, parent int REFERENCES parent) PARTITION BY LIST (parent);
CREATE TABLE child_rest PARTITION OF child DEFAULT;
CREATE TABLE log (note text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (NULL); RETURN NEW; END';
CREATE TRIGGER noting AFTER INSERT ON parent FOR EACH ROW EXECUTE FUNCTION note();
CREATE VIEW parents AS TABLE parent;
CREATE TYPE mood AS ENUM ('calm');
INSERT INTO parent VALUES (DEFAULT), (DEFAULT);
INSERT INTO child (parent) VALUES (2);)";

TEST_F(PostgresState, ASnapshotHasEveryTableWithTypedValues) {
  sql(db, kSchema);

  EXPECT_THAT(db.rows(), ElementsAre("child: id=1 parent=2",
                                     R"(odd schema.it's "t": t= n=NULL f=NULL b=NULL j=null a=NULL at=NULL ok=NULL)",
                                     R"(odd schema.it's "t": t=a,"\(' n=1.5 f=0.1 b=hi j={"a":[2],"b":1} a={1,NULL} )"
                                     "at=2024-01-01 00:00:00+00 ok=true",
                                     "parent: id=1 twice=2", "parent: id=2 twice=4"));
  const Snapshot snapshot = db->snapshot();
  EXPECT_THAT(snapshot.tables.at("parent").key, ElementsAre("id"));
  EXPECT_THAT(snapshot.tables.at("parent").generated, ElementsAre("id"));
  EXPECT_THAT(snapshot.tables.at("child").generated, ElementsAre("id"));
  EXPECT_THAT(db.open_another()->snapshot().tables, IsEmpty());
}

TEST_F(PostgresState, EveryChangeToDataOrSchemaIsSeenAndUndone) {
  expect_undone(kSchema);
  sql(db, kSchema);

  for (const char* change : {
           "INSERT INTO parent VALUES (DEFAULT)",
           "DELETE FROM child",
           "DELETE FROM log",
           R"(DELETE FROM "odd schema"."it's ""t""")",
           "UPDATE parent SET id = 1 WHERE id = 1",
           "BEGIN; INSERT INTO parent VALUES (DEFAULT); ROLLBACK",
           "CREATE UNIQUE INDEX ON log (note)",
           "ALTER TABLE log ALTER note SET DEFAULT 'x'",
           "ALTER TABLE parent DISABLE TRIGGER noting",
           "ALTER TYPE mood ADD VALUE 'cross'",
           "CREATE OR REPLACE VIEW parents AS SELECT * FROM parent WHERE id > 1",
           "CREATE OR REPLACE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
           "COMMENT ON TABLE log IS 'loaded'",
           "CREATE POLICY p ON log USING (true)",
           "DROP SCHEMA public CASCADE",
       }) {
    expect_undone(change);
  }
}

TEST_F(PostgresState, WhatRowsCannotBringBackIsUndoneToo) {
  sql(db, R"(CREATE SCHEMA "A b"; CREATE TABLE "A b".t AS SELECT generate_series(1, 20000) n;
             ALTER DATABASE :DBNAME SET search_path = "A b", public;
             CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM "A b".t WITH NO DATA)");
  expect_undone("REFRESH MATERIALIZED VIEW total");
  sql(db, "DROP MATERIALIZED VIEW total");
  expect_undone("DELETE FROM t WHERE n = 20000");
  expect_undone("ALTER DATABASE :DBNAME RESET ALL");
  sql(db, "SELECT lo_from_bytea(7, 'a')");
  expect_undone("SELECT lo_put(7, 0, 'b')");

  Table rows;
  EXPECT_EQ(db->query("SELECT count(*) FROM t", rows), std::nullopt);
  EXPECT_EQ(rows.row(0).at(0).text, "20000");
}

constexpr const char* kRoles = R"(
CREATE ROLE loader LOGIN PASSWORD 'x'; CREATE ROLE "Read ers"; GRANT "Read ers" TO loader;
GRANT CREATE ON DATABASE :DBNAME TO loader WITH GRANT OPTION;
CREATE TABLE t (n int); ALTER TABLE t OWNER TO loader; GRANT SELECT ON t TO "Read ers";
ALTER ROLE CURRENT_USER IN DATABASE :DBNAME SET DateStyle = 'dmy';
ALTER ROLE loader IN DATABASE :DBNAME SET search_path = "A b", public;
ALTER DATABASE :DBNAME SET work_mem = 65536;)";

TEST_F(PostgresState, RolesGrantsAndSettingsAreSeenAndUndone) {
  expect_undone(kRoles);
  sql(db, kRoles);
  EXPECT_THAT(db.open_another()->snapshot().not_compared, IsEmpty());

  for (const char* change : {
           "CREATE ROLE other",
           "ALTER ROLE loader NOLOGIN",
           R"(REVOKE "Read ers" FROM loader)",
           "DROP OWNED BY loader; DROP ROLE loader",
           "ALTER ROLE CURRENT_USER SET app.cursor = '7'",
           "ALTER ROLE CURRENT_USER IN DATABASE :DBNAME RESET ALL",
           "REVOKE CONNECT ON DATABASE :DBNAME FROM PUBLIC",
           "ALTER DATABASE :DBNAME OWNER TO loader",
           "COMMENT ON DATABASE :DBNAME IS 'loaded'",
           "CREATE DATABASE archive OWNER loader",
           "ALTER SYSTEM SET lock_timeout = '7s'; SELECT pg_reload_conf()",
       }) {
    expect_undone(change);
  }
  EXPECT_EQ(
      sql(db, R"(SELECT '31/01/2024'::date, current_setting('lock_timeout'), pg_has_role('loader', 'Read ers', 'USAGE');
                       SET ROLE loader; CREATE SCHEMA mart; INSERT INTO t VALUES (1))"),
      "2024-01-31|0|t");
  EXPECT_THAT(db.shell(R"(psql -Xc 'DROP ROLE "Read ers"')").errors, HasSubstr("privileges for table t"));
  EXPECT_THAT(db->snapshot().not_compared, ElementsAre(::testing::Key("the grants"), ::testing::Key("the roles")));
}

TEST_F(PostgresState, MaterializedViewsAndLargeObjectsAreCompared) {
  const auto changes_by = [&](const std::string& change) {
    const Snapshot before = db->snapshot();
    sql(db, change);
    return symptoms_of(before, db->snapshot());
  };
  sql(db, R"(CREATE TABLE files AS SELECT lo_from_bytea(0, 'a') AS blob; SELECT lo_from_bytea(7, 'b');
             CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM files WITH NO DATA)");

  EXPECT_THAT(changes_by("REFRESH MATERIALIZED VIEW total"), ElementsAre("extra total 1"));
  EXPECT_THAT(changes_by("SELECT lo_unlink(blob) FROM files; UPDATE files SET blob = lo_from_bytea(0, 'a')"),
              IsEmpty());
  EXPECT_THAT(changes_by("UPDATE files SET blob = lo_from_bytea(0, 'a')"), ElementsAre("duplicate pg_largeobject 1"));
  EXPECT_THAT(changes_by("SELECT lo_put(7, 1, 'c')"), ElementsAre("changed pg_largeobject 1"));
  EXPECT_THAT(changes_by("DELETE FROM files; REFRESH MATERIALIZED VIEW total"),
              ElementsAre("missing files 1", "changed total 1"));
}

TEST_F(PostgresState, ASerialColumnThatThePipelineFillsIsNotGenerated) {
  sql(db, "CREATE TABLE t (id serial, n serial); INSERT INTO t (id) VALUES (1)");

  EXPECT_THAT(db->snapshot().tables.at("t").generated, ElementsAre("n"));
}

TEST_F(PostgresState, AStateTellsItsSizeAndItsCopyGoesWithIt) {
  constexpr std::size_t kMegabyte = 1'000'000;
  const auto start = db->capture(false);
  sql(db, "CREATE TABLE t AS SELECT repeat('x', 1000) FROM generate_series(1, 1000)");
  const auto first = db->capture(false);
  const auto second = db->capture(false);
  EXPECT_GT(first->bytes, 7 * kMegabyte);
  EXPECT_THAT(second->bytes, ::testing::AllOf(::testing::Gt(kMegabyte), ::testing::Lt(2 * kMegabyte)));

  std::vector<std::shared_ptr<const SinkState>> states;
  for (int i = 0; i < 10; ++i) {
    sql(db, "SELECT lo_create(0)");
    EXPECT_GT(states.emplace_back(db->capture(false))->bytes, 7 * kMegabyte);
  }
  const auto copies = [&] { return std::stoi(sql(db, "SELECT count(*) FROM pg_database")); };
  const int held = copies();
  states.clear();
  db->restore(*start);
  EXPECT_LE(copies(), held - 5);
}

TEST_F(PostgresState, ATableThatIsMadeAgainIsTheSameState) {
  const std::string rebuild =
      "DROP TABLE IF EXISTS t; CREATE TABLE t (id serial PRIMARY KEY, s text); INSERT INTO t (s) VALUES ('a')";
  sql(db, rebuild);
  const auto first = db->capture(false);
  sql(db, rebuild);

  EXPECT_EQ(db->capture(false)->digest, first->digest);
}

TEST_F(PostgresState, AStateTakenMidRunIsWhatAKillWouldLeave) {
  sql(db, "CREATE TABLE t (n int)");
  const auto start = db->capture(false);
  std::vector<std::shared_ptr<const SinkState>> states;
  db.gate.script({}, [&](const Effect&) {
    states.push_back(db->capture(true));
    return Ruling::kProceed;
  });
  sql(db, "CREATE TEMP TABLE x (n serial PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1); COMMIT; CREATE TABLE u ()");

  ASSERT_EQ(states.size(), 5);
  EXPECT_EQ(states[2]->digest, start->digest);
  EXPECT_FALSE(states[4]->restorable);
  db->restore(*start);
  db->restore(*states[3]);
  EXPECT_THAT(db.rows(), ElementsAre("t: n=1"));
}

TEST_F(PostgresState, QueriesOnlyReadAndDeliveriesAreWhole) {
  sql(db, "CREATE TABLE inbox (id serial, n int UNIQUE, note text, tags int[])");
  const auto text = Value::of_text;

  EXPECT_TRUE(db->append("inbox", {{{"N", text("1")}, {"note", text("'); --")}},
                                   {{"n", text("")}, {"note", text("")}, {"tags", {Value::Kind::kJson, "[1,2]"}}}}));
  EXPECT_THAT(user_error_of([&] { (void)db->append("inbox", {{{"n", text("2")}}, {{"n", text("1")}}}); }),
              HasSubstr("duplicate key"));
  EXPECT_THAT(user_error_of([&] { (void)db->append("inbx", {}); }), HasSubstr("did you mean \"inbox\""));
  EXPECT_THAT(user_error_of([&] { (void)db->append("inbox", {{{"m", text("1")}}}); }), HasSubstr("no column \"m\""));
  Table rows;
  EXPECT_THAT(db->query("DELETE FROM inbox", rows), Optional(HasSubstr("read-only")));
  EXPECT_THAT(db->query("COMMIT; DELETE FROM inbox", rows), Optional(HasSubstr("one statement")));
  EXPECT_THAT(db->query("SELEC 1", rows), Optional(HasSubstr("syntax error")));
  EXPECT_EQ(db->query("SELECT n, n FROM inbox;", rows), std::nullopt);
  EXPECT_THAT(rows.columns(), ElementsAre("n", "n_2"));
  EXPECT_THAT(db.rows(), ElementsAre("inbox: id=1 n=1 note='); -- tags=NULL", "inbox: id=2 n=NULL note= tags={1,2}"));
}

TEST_F(PostgresState, ALostConnectionIsSurvivedButADeadServerThrows) {
  const auto start = db->capture(false);
  sql(db,
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> "
      "pg_backend_pid()");
  EXPECT_EQ(db->capture(false)->digest, start->digest);

  const pid_t postmaster = std::stoi(sql(db, "SELECT pg_read_file('postmaster.pid')"));
  ::kill(postmaster, SIGQUIT);
  while (db.shell("psql -X -c SELECT").exit_code == 0) {
  }
  EXPECT_THROW(while (true) { db->quiesce(); }, std::runtime_error);
  EXPECT_THROW((void)db->snapshot(), std::runtime_error);
}

/// A private server plays the user's, with an ordinary role that may create databases.
class PostgresUrl : public ::testing::Test {
 protected:
  PostgresUrl() {
    std::filesystem::permissions(folder.path(), std::filesystem::perms::others_exec,
                                 std::filesystem::perm_options::add);
    server = postgres::start_private_server(postgres::Cluster(folder.path()));
    owner.emplace(server->login());
    owner->run("CREATE ROLE ci LOGIN CREATEDB PASSWORD 'p@ss/word'");
  }

  std::string spec(const std::string& password = "p%40ss%2Fword") {
    return fmt::format("type = 'postgres'\nenv = 'DSN'\nurl = 'postgresql://ci:{}@/postgres?host={}'", password,
                       server->login().at("host"));
  }

  std::string databases() { return owner->value("SELECT count(*) FROM pg_database WHERE datname LIKE 'samesink%'"); }

  Folder folder;
  std::unique_ptr<postgres::Server> server;
  std::optional<postgres::Connection> owner;
};

TEST_F(PostgresUrl, WorksWithoutSuperuserAndLeavesNothing) {
  {
    ServedSink db("db", spec());
    sql(db, kSchema);
    const auto start = db->capture(false);
    db.run("psql -X \"$DSN\" -c 'INSERT INTO parent VALUES (DEFAULT)'");
    db->restore(*start);

    EXPECT_EQ(db->capture(false)->digest, start->digest);
    EXPECT_FALSE(db->set_clock(std::chrono::hours(1)));
    EXPECT_THAT(db->secrets(), ElementsAre("p@ss/word", "p%40ss%2Fword"));
  }
  EXPECT_EQ(databases(), "0");
}

TEST_F(PostgresUrl, TheDatabasesOwnGrantsArePutBackAndANewRoleIsNamed) {
  ServedSink db("db", spec());
  sql(db, "REVOKE TEMP ON DATABASE :DBNAME FROM PUBLIC; ALTER ROLE ci IN DATABASE :DBNAME SET work_mem = '7MB'");
  const auto start = db->capture(false);
  sql(db, "CREATE TABLE t ()");
  db->restore(*start);

  EXPECT_EQ(sql(db, "SELECT current_setting('work_mem'), has_database_privilege('public', :'DBNAME', 'TEMP')"),
            "7MB|f");
  EXPECT_THAT(db->snapshot().warnings, IsEmpty());
  owner->run("CREATE ROLE loader");
  EXPECT_THAT(db->snapshot().warnings, ElementsAre(HasSubstr("not put back")));
}

TEST_F(PostgresUrl, DropsTheDatabasesOfDeadChecksOnly) {
  ServedSink live("db", spec());
  owner->run("CREATE DATABASE samesink_0123456789abcdef_1 OWNER ci");
  owner->run("CREATE DATABASE samesink_notes OWNER ci");
  {
    const ServedSink next("db", spec());
  }

  EXPECT_EQ(databases(), "2");
  EXPECT_EQ(sql(live, "SELECT count(*) FROM pg_database WHERE datname = 'samesink_notes'"), "1");
}

TEST_F(PostgresUrl, MistakesAreNamedWithoutThePassword) {
  const auto error_of = [](const std::string& toml) {
    std::string error = user_error_of([&] { ServedSink("db", toml); });
    EXPECT_THAT(error, Not(HasSubstr("hunter")));
    return error;
  };

  EXPECT_THAT(error_of(spec("hunter2")), HasSubstr("password authentication failed"));
  EXPECT_THAT(error_of(spec("hunter%zz")), HasSubstr("is not a PostgreSQL URL"));
  EXPECT_THAT(error_of(spec("hunter/hunter")), HasSubstr("has an @ after its host"));
  EXPECT_THAT(error_of(spec("${SAMESINK_UNSET}")), HasSubstr("${SAMESINK_UNSET}, which is not set"));
  owner->run("ALTER ROLE ci NOCREATEDB");
  EXPECT_THAT(error_of(spec()), HasSubstr("may not create databases"));
}

}  // namespace
}  // namespace samesink::test
