"""Causes that have no pair in examples/, each on a small pipeline that has it."""

from support import APPEND, MERGE, Case, lines, main, numbered, sql

KEYED = "CREATE TABLE t (id PRIMARY KEY, n);"


class Causes(Case):
    def assert_blames(self, result, pattern):
        self.assert_exit(result, 1)
        patterns = {(finding["diagnosis"] or {}).get("pattern") for finding in result.report["findings"]}
        self.assertEqual(patterns, {pattern}, result.output)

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

    def test_a_lost_update(self):
        job = 'all=$(sort -u in.jsonl out/rows.jsonl); echo "$all" > new.$$; mv new.$$ out/rows.jsonl'
        self.assert_blames(self.pipeline(job, source="batches = 2").check("overlap"), "lost-update")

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


if __name__ == "__main__":
    main()
