"""The mysql sink, on a real MariaDB server."""

from support import WAIT, Case, lines, main

MYSQL = '[sinks.db]\ntype = "mysql"\n'
CLIENT = "mariadb -u $MYSQL_USER $MYSQL_DATABASE"
ROWS = "CREATE TABLE t (id INT, n INT);"


class Mysql(Case):
    def job(self, statements, schema=ROWS, sinks=MYSQL, source=None, **keywords):
        return self.pipeline(f"{CLIENT} < job.sql", sinks=sinks, setup=f"{CLIENT} < schema.sql",
                             files={"job.sql": statements, "schema.sql": schema}, source=source, **keywords)

    def test_a_definition_commits_what_came_before_it(self):
        job = "BEGIN; INSERT INTO t VALUES (1, 1); CREATE %s TABLE IF NOT EXISTS other (n INT); SELECT 7; COMMIT;"
        kill = '[[step]]\nkill = { after = "db: SELECT 7", nth = 1 }'
        self.assert_finds(self.job(job % "").play(kill), "duplicate")
        self.assert_passes(self.job(job % "TEMPORARY").play(kill))

    def test_a_table_without_transactions_keeps_a_killed_runs_rows(self):
        job = ("BEGIN; INSERT INTO t SELECT 1, 1 FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM done);"
               "INSERT IGNORE INTO done VALUES (1); COMMIT;")
        schema = "CREATE TABLE done (n INT PRIMARY KEY); CREATE TABLE t (id INT, n INT) ENGINE = %s;"
        self.assert_finds(self.job(job, schema % "MyISAM").check("kill"), "duplicate")
        self.assert_passes(self.job(job, schema % "InnoDB").check("kill"))

    def test_readers_see_a_table_without_transactions_before_the_commit(self):
        job = "BEGIN; REPLACE INTO t VALUES (1, 5); REPLACE INTO t VALUES (2, -5); COMMIT;"
        schema = "CREATE TABLE t (id INT KEY, n INT) ENGINE = %s;"
        balanced = '[[assert]]\nname = "balanced"\nquery = "SELECT sum(n) s FROM t HAVING s <> 0"\nwhen = "always"'
        self.assert_finds(self.job(job, schema % "MyISAM", more=balanced).check("rerun"), "exposed")
        self.assert_passes(self.job(job, schema % "InnoDB", more=balanced).check("rerun"))

    def test_two_runs_race_unless_a_lock_makes_them_wait(self):
        job = ("BEGIN; SELECT n INTO @done FROM mark %s; INSERT INTO t SELECT 1, 1 FROM DUAL WHERE NOT @done;"
               "UPDATE mark SET n = 1; COMMIT;")
        schema = ROWS + "CREATE TABLE mark (n INT); INSERT INTO mark VALUES (0);"
        self.assert_finds(self.job(job % "", schema).check("concurrent"), "duplicate")
        self.assert_passes(self.job(job % "FOR UPDATE", schema).check("concurrent"))

    def test_views_triggers_and_every_type_survive_a_restore(self):
        schema = """
CREATE TABLE t (id INT PRIMARY KEY, f FLOAT, b BLOB, s TEXT, d DATETIME(3), bits BIT(4), twice INT AS (id * 2));
CREATE TABLE seen (id INT);
CREATE VIEW a_view AS SELECT id FROM t;
CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW INSERT INTO seen VALUES (NEW.id);"""
        job = "".join(f"INSERT IGNORE INTO t (id, f, b, s, d, bits) VALUES ({n}, 1.2345678, 0xFF00, 'it''s é', "
                      "'2026-01-02 03:04:05.678', 5); SELECT * FROM a_view;" for n in (1, 2))
        result = self.job(job, schema).check("kill lost-ack")
        self.assert_passes(result)
        self.assertNotIn("turned off", result.output)

    def test_the_databases_collation_survives_a_restore(self):
        job = "CREATE TABLE IF NOT EXISTS t (s VARCHAR(9) KEY); INSERT IGNORE INTO t VALUES ('tea'), ('TEA');"
        project = self.job(job, "ALTER DATABASE COLLATE utf8mb4_bin;")
        self.assert_passes(project.check("rerun kill"))
        self.assertIn("TEA", self.rows_after(project))

    def test_a_sequence_goes_on_from_its_cached_values(self):
        job = "INSERT IGNORE INTO t VALUES (NEXTVAL(s) DIV 1000, 1);"
        project = self.job(job, "CREATE TABLE t (id INT KEY, n INT); CREATE SEQUENCE s; SELECT NEXTVAL(s);")
        self.assert_passes(project.check("rerun kill"))

    def test_a_transaction_that_a_killed_run_prepared_blocks_its_retry_and_no_other_trial(self):
        job = "XA START 'x'; REPLACE INTO t VALUES (1, 1); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';"
        self.assert_finds(self.job(job, "CREATE TABLE t (id INT KEY, n INT);").check("kill"), "stuck")

    def test_a_table_that_is_called_temporary_is_a_table(self):
        project = self.job("INSERT INTO temporary VALUES (1);", "CREATE TABLE temporary (n INT);")
        self.assert_finds(project.check("kill"), "duplicate")

    def test_a_table_is_a_source_that_changes(self):
        source = 'mode = "table"\ninto = "db.src"\nkey = ["id"]\nwrite = "upsert"\ndelete_when = { op = "d" }'
        records = lines({"id": 1, "n": 5, "op": "c"}, {"id": 2, "n": 6, "op": "c"}, {"id": 1, "n": 77, "op": "u"},
                        {"id": 2, "n": 6, "op": "d"})
        project = self.job("DELETE FROM t; INSERT INTO t SELECT * FROM src;", ROWS + "CREATE TABLE src LIKE t;",
                           source=source, records=records)
        rows = self.rows_after(project)
        self.assertRegex(rows, r"\b77\b")
        self.assertNotRegex(rows, r"\b[56]\b")

    def test_the_server_keeps_the_pipelines_time(self):
        project = self.job("INSERT IGNORE INTO t VALUES (TO_DAYS(NOW()), 1);", "CREATE TABLE t (id INT KEY, n INT);")
        self.assert_finds(project.play("[[step]]\n[[step]]\nrerun = true\nclock = true"), "extra")

    def test_a_job_with_its_own_settings_and_an_assertion(self):
        sinks = MYSQL + 'address = "db.example.com:3306"\ndatabase = "shop"\nuser = "etl"\npassword = "it\'s"\n'
        job = f"""mariadb -h db.example.com -P 3306 -u etl "-pit's" shop -e '{ROWS} INSERT INTO t VALUES (1, -1)'"""
        sign = '[[assert]]\nname = "sign"\nquery = "SELECT * FROM t WHERE n < 0"'
        project = self.pipeline(job, sinks=sinks, source=None, more=sign)
        self.assertIn("assertion", [one["symptoms"][0] for one in project.check("rerun").report["findings"]])

    def test_a_server_that_dies_is_an_error(self):
        self.assert_server_death_is_an_error(self.pipeline(WAIT, sinks=MYSQL), "mariadbd", "MariaDB server has ended")


if __name__ == "__main__":
    main()
