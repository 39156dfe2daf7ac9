"""Each fault finds the flaw that it is for, shrinks it to the exact minimum, and passes the repaired twin."""

from support import APPEND, MERGE, Case, lines, main, numbered, sql

KEYED = "CREATE TABLE t (id PRIMARY KEY, n);"
VERSIONS = lines({"id": 1, "n": 1}, {"id": 2, "n": 1}, {"id": 1, "n": 2}, {"id": 3, "n": 1})
VERSIONED = 'key = ["id"]\norder_by = "n"\n'
NEWEST_WINS = sql("INSERT INTO t SELECT * FROM input WHERE 1 ON CONFLICT DO UPDATE SET n = max(n, excluded.n);")
APPEND_THEN_MARK = f"[ -e done ] || {{ {APPEND}; : > done; }}"
LOCKED = "exec 9> lock; flock 9\n"


class Deliveries(Case):
    def test_rerun_shrinks_a_blind_append_to_one_duplicated_record(self):
        finding = self.assert_finds(self.pipeline(APPEND, records=numbered(9)).check("rerun"), "duplicate", 1)
        self.assertEqual((finding["faults"], finding["original_records"]), (["rerun"], 9))
        self.assertEqual(finding["diagnosis"]["pattern"], "blind-append")

    def test_a_merge_passes_every_delivery_fault(self):
        project = self.pipeline(MERGE, records=numbered(4), source="batches = 2")
        self.assert_passes(project.check("rerun replay duplicate reorder late rebatch"))

    def test_replay_finds_a_job_that_remembers_only_its_last_batch(self):
        job = f'[ "$(cat last)" = $SAMESINK_RUN_ID ] || {APPEND}; echo $SAMESINK_RUN_ID > last'
        result = self.pipeline(job, source="batches = 2").check("rerun replay")
        self.assertEqual(self.assert_finds(result, "duplicate", 2)["faults"], ["replay"])
        self.assertEqual(result.report["faults"]["rerun"]["verdict"], "pass")

    def test_duplicate_finds_a_job_that_knows_batches_but_not_records(self):
        project = self.pipeline("cp in.jsonl out/part-$SAMESINK_BATCH.jsonl", source="batches = 2")
        result = project.check("replay duplicate")
        self.assertEqual(self.assert_finds(result, "duplicate", 1)["faults"], ["duplicate"])
        self.assertEqual(result.report["faults"]["replay"]["verdict"], "pass")

    def test_reorder_shrinks_last_arrival_wins_to_the_two_versions(self):
        project = self.database(sql("REPLACE INTO t SELECT * FROM input;"), KEYED, records=VERSIONS, source=VERSIONED)
        finding = self.assert_finds(project.check("reorder"), "changed", 2)
        self.assertIn("records = [3, 1]", finding["scenario_text"])

    def test_a_quick_reorder_swaps_versions_that_lie_in_different_batches(self):
        project = self.database(sql("REPLACE INTO t SELECT * FROM input;"), KEYED, records=VERSIONS,
                                source=VERSIONED + "batches = 4")
        self.assert_finds(project.check("reorder", "--quick"), "changed", 2)

    def test_reorder_passes_when_the_newest_version_wins(self):
        self.assert_passes(self.database(NEWEST_WINS, KEYED, records=VERSIONS, source=VERSIONED).check("reorder"))

    def test_reorder_keeps_the_order_of_versions_that_nothing_tells_apart(self):
        project = self.database(sql("REPLACE INTO t SELECT * FROM input;"), KEYED, records=VERSIONS,
                                source='key = ["id"]\nbatches = 2')
        self.assert_passes(project.check("reorder duplicate late", trials=10))

    def test_late_shrinks_a_watermark_to_the_record_that_raises_it_and_the_one_it_drops(self):
        job = sql("INSERT INTO t SELECT * FROM input WHERE n > (SELECT coalesce(max(n), 0) FROM t);")
        project = self.database(job, KEYED, records=numbered(6), source="batches = 3")
        self.assert_finds(project.check("late"), "missing", 2)

    def test_max_late_spares_a_bounded_look_back(self):
        job = sql("REPLACE INTO t SELECT * FROM input WHERE id >= $SAMESINK_BATCH - 1;")
        bounded = self.database(job, KEYED, records=numbered(3), source="batches = 3", more="[check]\nmax_late = 1")
        self.assert_passes(bounded.check("late", trials=20))
        unbounded = self.database(job, KEYED, records=numbered(3), source="batches = 3")
        self.assert_finds(unbounded.check("late", trials=20), "missing", 1)

    def test_rebatch_finds_a_job_that_counts_on_its_batch_size(self):
        job = "head -n 2 in.jsonl >> out/rows.jsonl"
        self.assert_finds(self.pipeline(job, records=numbered(4), source="batches = 2").check("rebatch"), "missing", 3)

    def test_two_records_among_thousands_are_found_in_few_runs(self):
        records = numbered(2000) + lines({"id": 700, "n": 1_000_000})
        project = self.database(sql("REPLACE INTO t SELECT * FROM input;"), KEYED, records=records, source=VERSIONED)
        result = project.check("reorder")
        self.assertIn("records = [2001, 700]", self.assert_finds(result, "changed", 2)["scenario_text"])
        self.assertLessEqual(result.report["runs"], 150)


class Crashes(Case):
    def test_kill_finds_a_checkpoint_after_its_data(self):
        job = "[ ! -e done ] || exit 0\n" + sql("INSERT INTO t SELECT * FROM input;") + ": > done"
        result = self.database(job, "CREATE TABLE t (id, n);").check("kill")
        finding = self.assert_finds(result, "duplicate", 1)
        self.assertIn('kill = { after = "db: COMMIT", nth = 1 }', finding["scenario_text"])
        self.assertTrue(result.report["faults"]["kill"]["exhaustive"])

    def test_kill_passes_a_checkpoint_in_the_same_transaction(self):
        job = sql("BEGIN; INSERT INTO t SELECT * FROM input WHERE NOT EXISTS (SELECT * FROM done);"
                  "REPLACE INTO done VALUES (1); COMMIT;")
        result = self.database(job, "CREATE TABLE t (id, n); CREATE TABLE done (flag PRIMARY KEY);").check("kill")
        self.assert_passes(result)
        self.assertLess(result.report["faults"]["kill"]["states"], result.report["faults"]["kill"]["points"] / 3)

    def test_kill_finds_a_checkpoint_before_its_data(self):
        self.assert_finds(self.pipeline(f"[ -e done ] || {{ : > done; {APPEND}; }}").check("kill"), "missing", 1)

    def test_kill_tears_a_write_in_half(self):
        project = self.pipeline("[ -s out/copy.txt ] || cat in.jsonl > out/copy.txt")
        finding = self.assert_finds(project.check("kill"), "changed", 1)
        self.assertIn('during = "write out/copy.txt"', finding["scenario_text"])

    def test_kill_finds_a_stale_lock(self):
        self.assert_finds(self.pipeline(f"mkdir lock; {MERGE}; rmdir lock").check("kill"), "stuck", 1)

    def test_kill_finds_a_temporary_file_left_in_the_sink(self):
        job = "cp in.jsonl out/rows.jsonl; name=$(mktemp out/partXXXXXXXX.tmp); echo x > $name; mv $name out/ready"
        self.assert_finds(self.pipeline(job).check("kill"), "debris", 1)

    def test_a_locked_merge_passes_every_fault_at_a_point(self):
        self.assert_passes(self.pipeline(LOCKED + MERGE).check("kill outage terminate concurrent combined clock"))

    def test_settle_repairs_before_the_comparison(self):
        project = self.pipeline(APPEND, options='settle = "sort -u -o out/rows.jsonl out/rows.jsonl"')
        self.assert_passes(project.check("rerun"))

    def test_outage_finds_a_swallowed_write_error(self):
        finding = self.assert_finds(self.pipeline(APPEND + " || true").check("outage"), "missing", 1)
        self.assertIn('outage = { at = "write out/rows.jsonl"', finding["scenario_text"])

    def test_terminate_finds_a_handler_that_checkpoints_unfinished_work(self):
        job = f"[ ! -e done ] || exit 0; trap ': > done; exit 1' TERM; {MERGE}"
        result = self.pipeline(job).check("terminate kill")
        self.assertEqual(self.assert_finds(result, "missing", 1)["faults"], ["terminate"])
        self.assertEqual(result.report["faults"]["kill"]["verdict"], "pass")

    def test_power_loss_finds_a_rename_with_no_sync_before_it(self):
        job = "[ -e out/part-1.jsonl ] || { cat in.jsonl > part.tmp; %s mv part.tmp out/part-1.jsonl; }"
        self.assert_finds(self.pipeline(job % "").check("power-loss"), "missing", 1)
        self.assert_passes(self.pipeline(job % "sync part.tmp;").check("power-loss"))

    def test_clock_finds_a_file_named_after_the_day_of_the_run(self):
        result = self.pipeline("cp in.jsonl out/day-$(date +%F).jsonl").check("clock")
        self.assertEqual(self.assert_finds(result, "duplicate", 1)["faults"], ["clock"])

    def test_clock_tries_every_point_that_kill_does(self):
        # A rerun is harmless on any day, and so is a retry on the same day.
        job = "[ ! -e done ] || exit 0; : > started; cp in.jsonl out/day-$(date +%F).jsonl; : > done"
        result = self.pipeline(job, records=numbered(1)).check("kill clock")
        self.assertEqual(self.assert_finds(result, "duplicate", 1)["faults"], ["clock"])
        kill, clock = (result.report["faults"][name] for name in ("kill", "clock"))
        self.assertEqual((kill["verdict"], clock["points"], clock["untried"]), ("pass", kill["points"], 0))

    def test_combined_finds_a_crash_during_recovery(self):
        recover = "if [ -e busy ]; then mv out/rows.jsonl aside; cat aside > out/rows.jsonl; fi\n"
        project = self.pipeline(recover + f": > busy; {MERGE}; rm busy", source="batches = 2")
        self.assert_passes(project.check("kill"))
        self.assertEqual(self.assert_finds(project.check("kill combined"), "stuck", 1)["scenario_text"].count("nth"), 2)

    def test_combined_does_not_tell_again_what_one_fault_shows(self):
        result = self.pipeline(APPEND).check("rerun duplicate kill combined")
        self.assert_exit(result, 1)
        self.assertEqual([finding["faults"] for finding in result.report["findings"]
                          if finding["symptoms"][0] == "duplicate"], [["rerun"], ["duplicate"], ["kill"]])


class Races(Case):
    def test_concurrent_finds_check_then_act_and_the_race_comes_back_20_times_of_20(self):
        project = self.pipeline(APPEND_THEN_MARK)
        finding = self.assert_finds(project.check("concurrent"), "duplicate", 1)
        self.assertLessEqual({"run A", "run B"}, {line["actor"] for line in finding["story"]})
        self.assertEqual([project.replay(finding["scenario"]).code for _ in range(20)], [1] * 20)

    def test_concurrent_passes_the_same_job_under_flock(self):
        result = self.pipeline(LOCKED + APPEND_THEN_MARK).check("concurrent", "--require-exhaustive")
        self.assert_passes(result)

    def test_concurrent_passes_the_same_job_under_a_polled_lock(self):
        job = f"until mkdir lock; do sleep 0.05; done; {APPEND_THEN_MARK}; rmdir lock"
        self.assert_passes(self.pipeline(job).check("concurrent"))

    def test_concurrent_finds_a_check_outside_the_transaction(self):
        job = ('[ "$(sqlite3 -cmd ".timeout 20000" data.db "SELECT count(*) FROM t")" = 0 ] || exit 0\n'
               + sql("INSERT INTO t SELECT * FROM input;"))
        self.assert_finds(self.database(job, "CREATE TABLE t (id, n);").check("concurrent"), "duplicate", 1)

    def test_a_small_sample_of_second_switches_alternates_whole_transactions(self):
        load = ("import sqlite3\ndb = sqlite3.connect('data.db', timeout=20)\n"
                "db.executescript('DELETE FROM s; INSERT INTO s VALUES (1); BEGIN IMMEDIATE;'\n"
                "    'DELETE FROM t WHERE id IN s; INSERT INTO t SELECT * FROM s; DELETE FROM s; END')\n")
        for mode in ("DELETE", "WAL"):
            with self.subTest(mode):
                schema = f"PRAGMA journal_mode = {mode}; CREATE TABLE s (id); CREATE TABLE t (id);"
                project = self.database("exec python3 load.py", schema, source=None, files={"load.py": load})
                self.assert_passes(project.check("concurrent", trials=0))
                self.assert_finds(project.check("concurrent", "--fail-fast", trials=16), "duplicate")

    def test_concurrent_passes_a_check_inside_the_transaction(self):
        job = sql("BEGIN IMMEDIATE; INSERT INTO t SELECT * FROM input WHERE NOT EXISTS (SELECT * FROM t); COMMIT;")
        self.assert_passes(self.database(job, "CREATE TABLE t (id, n);").check("concurrent"))

    def test_overlap_finds_a_lost_update_that_a_lock_prevents(self):
        self.assert_finds(self.pipeline(MERGE, source="batches = 2").check("overlap"), "missing", 2)
        self.assert_passes(self.pipeline(LOCKED + MERGE, source="batches = 2").check("overlap"))

    def test_an_overlapping_run_starts_only_once_its_rows_could_be_delivered(self):
        copy = "BEGIN IMMEDIATE; INSERT OR IGNORE INTO t SELECT id FROM landing; COMMIT"
        project = self.database(f"sqlite3 -bail -cmd '.timeout 9000' data.db '{copy}'",
                                "CREATE TABLE landing (id); CREATE TABLE t (id PRIMARY KEY);",
                                records='{"id": 1}\n{"id": 2}\n',
                                source='mode = "table"\ninto = "db.landing"\nbatches = 2')
        self.assert_passes(project.check("overlap"))

    def test_arrive_finds_a_job_that_counts_its_log_and_then_reads_it(self):
        job = "done=$(cat offset || echo 0); now=$(wc -l < in.jsonl); %s >> out/rows.jsonl; echo $now > offset"
        source = 'mode = "log"\nbatches = 2'
        careless = self.pipeline(job % "rest=$(tail -n +$((done + 1)) in.jsonl); printf '%s' \"${rest:+$rest\n}\"",
                                 source=source)
        self.assert_finds(careless.check("arrive"), "duplicate")
        bounded = self.pipeline(job % "head -n $now in.jsonl | tail -n +$((done + 1))", source=source)
        self.assert_passes(bounded.check("arrive"))

    def test_arrive_finds_a_job_that_clears_files_it_has_not_read(self):
        source = 'mode = "files"\ndir = "inbox"\nbatches = 2'
        load = "for file in inbox/*.jsonl; do [ -e $file ] || continue; cat $file >> out/rows.jsonl; "
        careless = self.pipeline(load + "done; rm -f inbox/*", source=source)
        self.assert_finds(careless.check("arrive"), "missing", 2)
        self.assert_passes(self.pipeline(load + "rm $file; done", source=source).check("arrive"))


if __name__ == "__main__":
    main()
