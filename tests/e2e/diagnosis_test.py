"""Causes that have no pair in examples/, each on a small pipeline that has it."""

from support import APPEND, FILES, MERGE, SQLITE, Case, lines, main, numbered, sql

KEYED = "CREATE TABLE t (id PRIMARY KEY, n);"
REDIS = '[sinks.aux]\ntype = "redis"\ncompare = false\n'
BRIEFLY = ("--quick", "--fail-fast")
RERUN = "[[step]]\n[[step]]\nrerun = true"


def kill_after(label, nth=1):
    return f'[[step]]\nkill = {{ after = "{label}", nth = {nth} }}'


class Blaming(Case):
    def assert_blames(self, result, pattern):
        """With None, no cause may be given."""
        self.assert_exit(result, 1)
        patterns = {(finding["diagnosis"] or {}).get("pattern") for finding in result.report["findings"]}
        self.assertEqual(patterns, {pattern}, result.output)


class Causes(Blaming):
    def test_a_cursor_that_skips_ties(self):
        job = sql("INSERT INTO t SELECT * FROM input WHERE n > (SELECT coalesce(max(n), 0) FROM t);")
        project = self.database(job, KEYED, records=lines({"id": 7, "n": 50}, {"id": 8, "n": 50}),
                                source='key = ["id"]\norder_by = "n"')
        self.assert_blames(project.check("rebatch"), "cursor-skips-ties")

    def test_a_batch_that_is_closed_early(self):
        job = "[ -e out/$SAMESINK_BATCH.jsonl ] || cp in.jsonl out/$SAMESINK_BATCH.jsonl"
        project = self.pipeline(job, records=lines({"id": 1, "day": "mon"}, {"id": 2, "day": "mon"}),
                                source='batch_by = "day"')
        result = project.play("[[step]]\nrecords = [1]\n[[step]]\nrecords = [2]")
        self.assert_blames(result, "batch-closed-early")

    def test_a_batch_that_is_closed_early_on_an_older_record_is_no_watermark(self):
        project = self.pipeline("[ -s out/rows.jsonl ] || cp in.jsonl out/rows.jsonl", source='batch_by = "g"',
                                records=lines({"id": 1, "g": "x"}, {"id": 2, "g": "x"}))
        self.assert_blames(project.play("[[step]]\nrecords = [2]\n[[step]]\nrecords = [1]"), "batch-closed-early")

    def test_a_lost_update(self):
        job = 'all=$(sort -u in.jsonl out/rows.jsonl); echo "$all" > new.$$; mv new.$$ out/rows.jsonl'
        self.assert_blames(self.pipeline(job, source="batches = 2").check("overlap"), "lost-update")

    def test_an_amount_added_again_to_a_large_total_is_no_drift(self):
        project = self.database(sql("UPDATE t SET total = total + (SELECT sum(n) FROM input);"),
                                "CREATE TABLE t (id PRIMARY KEY, total REAL); INSERT INTO t VALUES ('all', 1e9);",
                                records=numbered(1))
        self.assert_blames(project.check("rerun"), "accumulating-counter")

    def test_a_duplicate_with_a_null_may_have_a_key_already(self):
        project = self.database(sql("REPLACE INTO t SELECT id, NULL FROM input;"),
                                "CREATE TABLE t (a, b, UNIQUE (a, b))")
        self.assert_exit(project.check("rerun"), 1, "no NULL matches another")

    def test_a_blind_resend(self):
        add = "redis-cli -u $REDIS_URL INCRBY total $(sed 's/.*: //; s/}//' in.jsonl)"
        project = self.pipeline(f"{add} || {add}", records=numbered(1), sinks='[sinks.cache]\ntype = "redis"')
        self.assert_blames(project.check("lost-ack"), "blind-resend")

    def test_a_fragile_recovery(self):
        job = ("if [ -e bak ]; then kept=$(cat bak); else kept=$(cat out/rows.jsonl); fi\n"
               "mv out/rows.jsonl bak || true\n"
               '{ echo "$kept"; cat in.jsonl; } | sort -u > out/rows.jsonl; rm bak')
        scenario = ('[[step]]\n[[step]]\n'
                    'kill = [{ after = "create out/rows.jsonl", nth = 1 }, { after = "rename *", nth = 1 }]')
        self.assert_blames(self.pipeline(job, source="batches = 2").play(scenario), "fragile-recovery")

    def test_a_stale_lock_that_is_released_by_a_rename_and_met_after_other_work(self):
        job = f"{MERGE}; set -C; for n in 1 2; do echo $n > index.lock; mv index.lock index; done"
        result = self.pipeline(job).play('[[step]]\nkill = { after = "create index.lock", nth = 2 }')
        self.assert_blames(result, "stale-lock")

    def test_a_part_with_a_random_name_that_is_written_in_place(self):
        project = self.pipeline("[ -s out/part-*.jsonl ] || cat in.jsonl > out/part-$$.jsonl", records=numbered(1))
        result = project.play('[[step]]\nkill = { during = "write out/part-*" }')
        self.assert_blames(result, "file-written-in-place")

    def test_a_checkpoints_temporary_file_is_no_staging_area(self):
        project = self.pipeline(f"[ -e done ] || {{ : > done.tmp; mv done.tmp done; {APPEND}; }}")
        self.assert_blames(project.check("concurrent"), "check-then-insert-race")

    def test_an_assertion_that_the_clean_run_breaks(self):
        project = self.database(sql("REPLACE INTO t SELECT * FROM input;"), KEYED,
                                more='[[assert]]\nname = "small"\nsink = "db"\nquery = "SELECT * FROM t WHERE n > 10"')
        self.assert_blames(project.check("rerun"), "wrong-without-faults")

    def test_a_dedup_key_that_expires(self):
        job = f'[ "$(redis-cli -u $REDIS_URL SET a 1 NX EX 900)" != OK ] || {APPEND}'
        project = self.pipeline(job, records=numbered(1), sinks=FILES + REDIS)
        self.assert_blames(project.play(f"{RERUN}\nevict = true"), "expiring-dedup-key")

    def test_input_that_is_cleared_unread(self):
        job = "find a -type f -exec cat {} + >> out/rows.jsonl; find a -type f -delete"
        project = self.pipeline(job, source='mode = "files"\ndir = "a"\nbatches = 2')
        self.assert_blames(project.check("arrive", *BRIEFLY), "input-cleared-unread")

    def test_a_rename_with_no_fsync(self):
        project = self.pipeline("[ -e out/a.jsonl ] || { cat in.jsonl > b; mv b out/a.jsonl; }", records=numbered(1))
        self.assert_blames(project.play('[[step]]\npower-loss = { after = "rename *" }'), "missing-fsync")

    def test_a_partition_that_is_overwritten(self):
        project = self.pipeline("cp in.jsonl out/$SAMESINK_BATCH.jsonl", source='batch_by = "g"',
                                records=lines({"id": 1, "g": "x"}, {"id": 2, "g": "x"}))
        result = project.play("[[step]]\nrecords = [1]\n[[step]]\nrecords = [2]")
        self.assert_blames(result, "partition-overwritten")

    def test_a_total_that_a_batch_replaces_is_no_stale_version(self):
        records = lines({"id": "a", "n": 70}, {"id": "a", "n": 900})
        for value, pattern in ("max(n)", "last-arrival-wins"), ("sum(n)", None):
            job = sql(f"REPLACE INTO t SELECT id, {value} FROM input GROUP BY id;")
            project = self.database(job, KEYED, records=records, source='key = ["id"]\norder_by = "n"')
            self.assert_blames(project.play("[[step]]\nrecords = [2]\n[[step]]\nrecords = [1]"), pattern)

    def test_a_relative_update(self):
        project = self.database(sql("UPDATE t SET n = NOT n WHERE id IN (SELECT id FROM input);"),
                                f"{KEYED} INSERT INTO t VALUES (1, 0);", records=numbered(1))
        self.assert_blames(project.play(RERUN), "relative-update")

    def test_a_file_that_two_runs_stage_in(self):
        project = self.pipeline("cat in.jsonl > a; cp a out/$SAMESINK_BATCH.jsonl", source="batches = 2")
        result = project.play('[[step]]\noverlap = { after = "write a", nth = 1 }\n[[step]]')
        self.assert_blames(result, "shared-staging-area")

    def test_a_table_that_two_runs_stage_in(self):
        job = sql("DELETE FROM a; INSERT INTO a SELECT * FROM input; REPLACE INTO t SELECT * FROM a;")
        project = self.database(job, f"{KEYED} CREATE TABLE a (id, n);", source="batches = 2",
                                sinks=SQLITE + 'exclude = ["a"]')
        self.assert_blames(project.check("overlap", *BRIEFLY), "shared-staging-area")

    def test_a_swallowed_error_and_a_fix_that_says_which_shell_it_needs(self):
        project = self.pipeline("cat in.jsonl > out/rows.jsonl || true", records=numbered(1))
        result = project.play('[[step]]\noutage = { at = "write out/*", nth = 1 }')
        self.assert_blames(result, "swallowed-error")
        self.assert_exit(result, 1, "needs bash, and its `set -o pipefail`")

    def test_a_torn_append(self):
        project = self.pipeline(f"grep -qxFf in.jsonl out/rows.jsonl || {APPEND}", records=numbered(1))
        self.assert_blames(project.play('[[step]]\nkill = { during = "write out/*", nth = 1 }'), "torn-append")

    def test_rows_that_are_dropped_for_want_of_a_match(self):
        job = sql("REPLACE INTO u SELECT value ->> 'id', value ->> 'v' FROM json_each(readfile('b.json'));"
                  "REPLACE INTO t SELECT n, v FROM input JOIN u USING (id);")
        sources = '[sources.a]\nfile = "in.jsonl"\n[sources.b]\nfile = "b.json"\n'
        project = self.database(job, f"{KEYED} CREATE TABLE u (id PRIMARY KEY, v);", source=None, more=sources,
                                records=numbered(1), files={"b.json": '[{"id": 1, "v": "x"}]'})
        result = project.play("[[step]]\nrecords = { a = [1], b = [] }\n[[step]]\nrecords = { a = [], b = [1] }")
        self.assert_blames(result, "unmatched-rows-dropped")

    def test_a_date_from_the_wall_clock(self):
        project = self.pipeline("cp in.jsonl out/$(date +%F).jsonl", records=numbered(1))
        self.assert_blames(project.play(f"{RERUN}\nclock = true"), "wall-clock")


if __name__ == "__main__":
    main()
