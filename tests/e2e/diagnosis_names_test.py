"""A cause comes from what the runs did: it is found under names that say nothing, and not under ones that mislead."""

from diagnosis_test import BRIEFLY, KEYED, REDIS, RERUN, Blaming, kill_after
from support import APPEND, FILES, MERGE, SQLITE, lines, main, numbered, sql

ONE = numbered(1)
PLAIN = "CREATE TABLE t (id, n);"
LATE = "[[step]]\nrecords = []\n[[step]]\nrecords = [1]"
SWAPPED = "[[step]]\nrecords = [2, 1]"
POSTGRES = '[sinks.db]\ntype = "postgres"\n'
PSQL = "psql -Xq -v ON_ERROR_STOP=1"


class Locks(Blaming):
    def test_a_folder_that_serves_as_a_lock(self):
        project = self.pipeline(f"mkdir a 2> /dev/null || exit 0; {MERGE}; rmdir a", records=ONE)
        self.assert_blames(project.play(kill_after("create a")), "stale-lock")

    def test_a_key_that_serves_as_a_lock(self):
        job = f'[ "$(redis-cli -u $REDIS_URL SET a 1 NX)" = OK ]; {MERGE}; redis-cli -u $REDIS_URL DEL a'
        project = self.pipeline(job, records=ONE, sinks=FILES + REDIS)
        self.assert_blames(project.play(kill_after("aux: SET a")), "stale-lock")

    def test_a_mark_that_is_called_a_lock(self):
        job = f'[ "$(redis-cli -u $REDIS_URL SET lock 1 NX)" = OK ] || exit 0; {MERGE}'
        project = self.pipeline(job, records=ONE, sinks=FILES + REDIS)
        self.assert_blames(project.play(kill_after("aux: SET lock")), "checkpoint-before-data")


class Checkpoints(Blaming):
    def test_a_file_that_is_marked_first(self):
        project = self.pipeline(f"[ ! -e a ] || exit 0; : > a; {MERGE}", records=ONE)
        self.assert_blames(project.play(kill_after("create a")), "checkpoint-before-data")

    def test_a_log_that_is_called_a_checkpoint_is_not_the_one_named(self):
        project = self.pipeline(f"[ ! -e a ] || exit 0; : > a; echo begun >> checkpoint; {MERGE}", records=ONE)
        self.assert_exit(project.play(kill_after("write checkpoint")), 1, "Progress is recorded (`create a`)")

    def test_input_that_is_moved_first(self):
        job = 'for f in $(ls a); do mv "a/$f" b; cat b >> out/rows.jsonl; done'
        project = self.pipeline(job, records=ONE, source='mode = "files"\ndir = "a"')
        self.assert_blames(project.play(kill_after("rename *")), "checkpoint-before-data")

    def two_commits(self, first, second, schema, sinks):
        job = f"[ $(sqlite3 data.db 'SELECT count(*) FROM {first}') = 0 ] || exit 0\n" + sql(second)
        return self.database(job, schema, records=ONE, sinks=sinks).play(kill_after("db: COMMIT"))

    def test_a_table_that_is_marked_first(self):
        result = self.two_commits("a", "INSERT INTO a VALUES (1); INSERT INTO t SELECT * FROM input;",
                                  f"{PLAIN} CREATE TABLE a (v);", SQLITE + 'exclude = ["a"]')
        self.assert_blames(result, "checkpoint-before-data")

    def test_a_table_that_is_marked_last(self):
        result = self.two_commits("a", "INSERT INTO t SELECT * FROM input; INSERT INTO a VALUES (1);",
                                  f"{PLAIN} CREATE TABLE a (v);", SQLITE + 'exclude = ["a"]')
        self.assert_blames(result, "checkpoint-after-data")

    def test_a_mark_whose_value_is_the_name_of_the_table(self):
        job = (f"[ $({PSQL} -Atc 'SELECT count(*) FROM a') = 0 ] || exit 0\n"
               f"{PSQL} -c \"INSERT INTO a (t) VALUES ('t')\" -c 'INSERT INTO t VALUES (1)'")
        project = self.pipeline(job, setup=f"{PSQL} -c 'CREATE TABLE t (n int); CREATE TABLE a (t text)'",
                                source=None, sinks=POSTGRES + 'exclude = ["a"]')
        self.assert_blames(project.play(kill_after("db: INSERT INTO a *")), "checkpoint-before-data")

    def test_output_that_is_called_a_checkpoint(self):
        result = self.two_commits("seen", "INSERT INTO seen SELECT * FROM input; INSERT INTO t SELECT * FROM input;",
                                  f"{PLAIN} CREATE TABLE seen (id, n);", SQLITE)
        self.assert_blames(result, "partial-success")

    def test_a_checkpoint_that_is_called_a_lock(self):
        project = self.pipeline(f"[ ! -e lock ] || exit 0; : > a; {APPEND}; : > lock; rm a", records=ONE)
        result = project.play(kill_after("write out/*"))
        self.assert_blames(result, "checkpoint-after-data")
        self.assert_exit(result, 1, "(`create lock`)")

    def test_rows_left_in_a_side_table_are_no_late_checkpoint(self):
        job = sql("INSERT INTO a SELECT * FROM input EXCEPT SELECT * FROM t;"
                  "BEGIN; INSERT INTO t SELECT * FROM a; DELETE FROM a; COMMIT;")
        project = self.database(job, f"{PLAIN} CREATE TABLE a (id, n);", records=ONE)
        self.assert_blames(project.play(kill_after("db: COMMIT")), None)


class Staging(Blaming):
    def test_an_unused_table_that_is_called_staging(self):
        job = "[ $(sqlite3 -cmd '.timeout 20000' data.db 'SELECT count(*) FROM t') = 0 ] || exit 0\n"
        project = self.database(job + sql("INSERT INTO t SELECT * FROM input;"), f"{PLAIN} CREATE TABLE staging (v);",
                                records=ONE)
        self.assert_blames(project.check("concurrent", *BRIEFLY), "check-then-insert-race")

    def test_a_table_on_a_server(self):
        job = (f"{PSQL} -c 'TRUNCATE a' -c \"INSERT INTO a VALUES ('$(cat in.jsonl)')\" "
               "-c 'INSERT INTO t SELECT * FROM a ON CONFLICT DO NOTHING'")
        setup = f"{PSQL} -c 'CREATE TABLE t (v text PRIMARY KEY); CREATE TABLE a (v text)'"
        project = self.pipeline(job, setup=setup, source="batches = 2", sinks=POSTGRES + 'exclude = ["a"]')
        result = project.play('[[step]]\noverlap = { after = "db: INSERT INTO a *", nth = 1 }\n[[step]]')
        self.assert_blames(result, "shared-staging-area")


class Columns(Blaming):
    def test_a_total_that_records_take_away_from(self):
        project = self.database(sql("UPDATE t SET n = n - (SELECT sum(n) FROM input);"),
                                f"{KEYED} INSERT INTO t VALUES (1, 500);", records=ONE)
        self.assert_blames(project.play(RERUN), "accumulating-counter")

    def test_a_balance_that_misses_a_record_was_not_counted_twice(self):
        job = "[ ! -e a ] || exit 0; : > a\n" + sql("UPDATE t SET balance = balance - (SELECT sum(n) FROM input);")
        project = self.database(job, "CREATE TABLE t (id PRIMARY KEY, balance); INSERT INTO t VALUES (1, 500);",
                                records=ONE)
        self.assert_blames(project.play(kill_after("create a")), "checkpoint-before-data")

    def test_a_value_that_the_record_states_is_no_relative_update(self):
        job = sql("UPDATE t SET n = (SELECT n FROM input); INSERT OR IGNORE INTO t SELECT id, 'x' FROM input;")
        self.assert_blames(self.database(job, KEYED, records=ONE).play(RERUN), None)

    def stamped(self, column, value, **keywords):
        return self.database(sql(f"INSERT OR IGNORE INTO t SELECT id, n, {value} FROM input;"),
                             f"CREATE TABLE t (id PRIMARY KEY, n, {column});", **keywords)

    def test_a_column_that_holds_the_batch(self):
        self.assert_blames(self.stamped("v", "'$SAMESINK_BATCH'", source="batches = 2").play(LATE), "lineage-column")

    def test_a_column_that_holds_the_run_id(self):
        self.assert_blames(self.stamped("v", "'$SAMESINK_RUN_ID'", source="batches = 2").play(LATE), "lineage-column")

    def test_a_column_that_numbers_rows_as_they_arrive(self):
        project = self.stamped("v", "input.rowid", records=lines({"id": 7, "n": 70}, {"id": 8, "n": 80}))
        self.assert_blames(project.play(SWAPPED), "surrogate-key")

    def test_data_in_a_column_that_is_called_an_id(self):
        job = sql("INSERT OR IGNORE INTO t SELECT 'x', n FROM input;")
        project = self.database(job, "CREATE TABLE t (g PRIMARY KEY, batch_id);")
        self.assert_blames(project.play(SWAPPED), None)

    def test_a_tie_in_a_column_that_is_only_called_a_time(self):
        job = "[ -s out/rows.jsonl ] || cat in.jsonl > out/rows.jsonl"
        project = self.pipeline(job, records=lines({"id": 7, "updated_at": 5}, {"id": 8, "updated_at": 5}))
        self.assert_blames(project.check("rebatch", *BRIEFLY), None)


class Errors(Blaming):
    def test_a_request_that_is_sent_again_was_not_swallowed(self):
        send = "redis-cli -e -u $REDIS_URL"
        job = f"{send} -x SET a < in.jsonl; {send} SET b 1 || {{ {send} DEL a; {send} SET b 1; }}"
        project = self.pipeline(job, records=ONE, sinks='[sinks.db]\ntype = "redis"')
        self.assert_blames(project.play('[[step]]\noutage = { at = "db: SET b", nth = 1 }'), None)


if __name__ == "__main__":
    main()
