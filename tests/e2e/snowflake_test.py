"""The snowflake sink, through the real connector: mostly where the stand-in had to be put right."""

from support import Case, fetched_python, main

SNOWFLAKE = '[sinks.dw]\ntype = "snowflake"\n'
CONNECT = """
import snowflake.connector
names = "host port protocol account user password database schema".split()
def connect():
    return snowflake.connector.connect(**{name: os.environ["SNOWFLAKE_" + name.upper()] for name in names})
run = connect().cursor().execute
run("CREATE TABLE IF NOT EXISTS t (id INT PRIMARY KEY, n INT)")
"""
MERGE = """run("MERGE INTO t USING (SELECT * FROM (VALUES %s) AS v (id, n)) AS s ON t.id = s.id "
    "WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, s.n)")
"""


class Snowflake(Case):
    def job(self, code, **keywords):
        return self.script(code, SNOWFLAKE, python=fetched_python("snowflake"), shared=CONNECT, **keywords)

    def test_transactions_end_as_snowflakes_do_and_keys_are_not_enforced(self):
        rows = self.rows_after(self.job("""
run("BEGIN"); run("INSERT INTO t VALUES (1, 101)"); run("ROLLBACK")
run("BEGIN"); run("INSERT INTO t VALUES (2, 202)"); run("CREATE TABLE u (n INT)"); run("ROLLBACK")
run("BEGIN"); run("INSERT INTO t VALUES (2, 303)"); run("COMMIT")
other = connect()
other.autocommit(False)
other.cursor().execute("INSERT INTO t VALUES (4, 404)")
other.close()
"""))
        self.assertEqual([n for n in ("101", "202", "303", "404") if n in rows], ["202", "303"])

    def test_a_request_that_is_sent_again_runs_once_and_a_killed_transaction_not_at_all(self):
        project = self.job('run("BEGIN"); run("INSERT INTO t VALUES (1, 1)"); run("COMMIT")')
        result = project.play('[[step]]\nkill = { before = "dw: COMMIT", nth = 1 }\n'
                              'lost-ack = { at = "dw: INSERT *", nth = 1 }')
        self.assert_passes(result)
        self.assertIn("fakesnow", result.output)

    def test_a_merge_fails_when_two_source_rows_match_one_row(self):
        project = self.job(MERGE % "(1, 1)" + MERGE % "(1, 2), (1, 3)", options="retries = 0")
        self.assert_exit(project.check("rerun"), 2, "Duplicate row detected during DML action")

    def test_a_schema_that_is_called_main_is_compared_and_restored(self):
        job = ('run("CREATE SCHEMA IF NOT EXISTS main"); run("CREATE TABLE IF NOT EXISTS main.u (n INT)")\n'
               'run("INSERT INTO main.u VALUES (1)")')
        self.assert_finds(self.job(job).play("[[step]]\n[[step]]\nrerun = true"), "duplicate")

    def test_autocommit_is_turned_off_among_other_settings(self):
        rows = self.rows_after(self.job("""
run("INSERT INTO t VALUES (1, 101)")
run("/* load */ ALTER SESSION SET QUERY_TAG = 'autocommit', AUTOCOMMIT = FALSE")
run("INSERT INTO t VALUES (2, 202)")
"""))
        self.assertEqual([n for n in ("101", "202") if n in rows], ["101"])

    def test_a_merge_passes_every_kill(self):
        self.assert_passes(self.job(MERGE % "(1, 1), (2, 2)").check("kill", "--quick"))

    def test_sql_that_the_stand_in_lacks_is_an_error_with_the_statement(self):
        self.assert_exit(self.job('run("SELECT SYSTEM$TASK_DEPENDENTS_ENABLE(1)")').check("rerun"), 2,
                         "cannot run this statement", "SYSTEM$TASK_DEPENDENTS_ENABLE(1)")


if __name__ == "__main__":
    main()
