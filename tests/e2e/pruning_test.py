"""Pipelines whose retry depends on something that a careless fingerprint of the state would miss."""

from support import APPEND, MERGE, SQLITE, Case, main, numbered, sql

KEYED = "CREATE TABLE t (id PRIMARY KEY, n);"
UPSERT = "REPLACE INTO t SELECT * FROM input;"


class Traps(Case):
    def judged_alike(self, project, fault="kill"):
        """The pruned check's result, which must match that of really running every point."""
        pruned = project.check(fault, "--out=../pruned", trials=0)
        plain = project.check(fault, "--out=../plain", "--no-prune", trials=0)
        self.assertEqual(*([result.code, sorted(name for name, _ in result.findings)] for result in (pruned, plain)),
                         pruned.output + plain.output)
        self.assertEqual(*([result.report["faults"][fault][key] for key in ("points", "failed")]
                           for result in (pruned, plain)), pruned.output + plain.output)
        return pruned

    def test_a_marker_that_is_only_touched(self):
        setup = "mkdir out; : > out/rows.jsonl; touch -d 2001-01-01 marker"
        guard = "[ in.jsonl -nt marker ] || exit 0; "
        flawed = self.pipeline(f"{guard}touch -r in.jsonl marker; {MERGE}", setup=setup, records=numbered(1))
        self.assert_finds(self.judged_alike(flawed), "missing")
        sound = self.pipeline(f"{guard}{MERGE}; touch -r in.jsonl marker", setup=setup, records=numbered(1))
        self.assert_passes(self.judged_alike(sound))

    def test_an_mtime_compared_with_a_fixed_date(self):
        job = f'[ -n "$(find marker -mtime +30)" ] || exit 0; touch marker; {MERGE}'
        setup = "mkdir out; : > out/rows.jsonl; touch -d 2001-01-01 marker"
        self.assert_finds(self.judged_alike(self.pipeline(job, setup=setup, records=numbered(1))), "missing")

    def test_a_database_that_exists_but_is_empty(self):
        flawed = f"[ -e data.db ] || sqlite3 data.db '{KEYED}'\n" + sql(UPSERT)
        project = self.pipeline(flawed, sinks=SQLITE, setup="true", records=numbered(1), options="retries = 0")
        self.assert_finds(self.judged_alike(project), "stuck")
        project.write({"job.sh": sql("CREATE TABLE IF NOT EXISTS t (id PRIMARY KEY, n);" + UPSERT)})
        self.assert_passes(project.check("kill"))

    def test_a_reader_of_the_raw_database_file(self):
        # Only a retry copies the file, which has the row after the checkpoint but not just after the commit.
        job = """if [ -e started ] && [ -e data.db-shm ]; then
  cp data.db copy.db
  [ "$(sqlite3 copy.db 'SELECT count(*) FROM t')" = 0 ] || sqlite3 data.db 'INSERT INTO t VALUES (0, 0)'
fi
: > started
""" + sql(UPSERT)
        project = self.database(job, "PRAGMA journal_mode = wal;" + KEYED, records=numbered(1))
        self.assert_finds(self.judged_alike(project), "extra")

    def test_a_checkpoint_stored_through_mmap(self):
        script = """import mmap, os
state = mmap.mmap(os.open("state", os.O_RDWR), 1)
if state[0] == ord("0"):
    os.close(os.open("work", os.O_CREAT))
    os.remove("work")
    state[0] = ord("1")
    os.close(os.open("work", os.O_CREAT))
    os.remove("work")
    os.link("in.jsonl", "out/part-1.jsonl")
"""
        project = self.pipeline("python3 -S load.py", records=numbered(1), files={"load.py": script, "state": "0"})
        self.assert_finds(self.judged_alike(project), "missing")

    def test_a_cursor_over_row_ids(self):
        # REPLACE leaves the same rows under new row ids, which the next batch's cursor takes for new rows.
        job = sql(UPSERT + "INSERT INTO copy SELECT id FROM t WHERE rowid >= $SAMESINK_BATCH AND $SAMESINK_BATCH = 2"
                  " AND NOT EXISTS (SELECT * FROM copy);")
        project = self.database(job, KEYED + "CREATE TABLE copy (id);", source="batches = 2")
        self.assert_finds(self.judged_alike(project), "extra")

    def test_a_checkpoint_that_holds_an_absolute_path(self):
        job = f'{MERGE}; [ ! -s where ] || [ "$(cat where)" = "$PWD" ] || {APPEND}; echo "$PWD" > new; mv new where'
        self.assert_passes(self.pipeline(job, source="batches = 2").check("kill rerun replay", jobs=3))

    def test_a_retry_that_looks_at_its_attempt_number(self):
        project = self.pipeline(f"[ $SAMESINK_ATTEMPT = 1 ] || exit 0; {MERGE}", records=numbered(1))
        self.assert_finds(self.judged_alike(project), "missing")

    def test_a_flag_kept_in_permissions(self):
        job = f"[ ! -x flag ] || exit 0; chmod +x flag; {MERGE}"
        self.assert_finds(self.judged_alike(self.pipeline(job, records=numbered(1), files={"flag": ""})), "missing")

    def test_a_journal_that_a_script_knows_only_by_a_built_name(self):
        job = 'part=nal; [ ! -e "data.db-jour$part" ] || exit 0\n' + sql(UPSERT)
        self.assert_finds(self.judged_alike(self.database(job, KEYED, records=numbered(1))), "missing")

    def test_an_arrival_before_a_marker_is_dated(self):
        job = f"[ -e done ] && [ done -nt in.jsonl ] && exit 0; {MERGE}; : > other; : > done"
        project = self.pipeline(job, source='mode = "log"\nbatches = 2')
        self.assert_finds(self.judged_alike(project, "arrive"), "missing")

    def test_a_power_cut_among_writes_that_are_not_synced(self):
        job = "[ -e done ] || { for n in 1 2; do echo $n >> log; done; cat in.jsonl > out/rows.jsonl; : > done; }"
        self.assert_finds(self.judged_alike(self.pipeline(job, records=numbered(1)), "power-loss"), "missing")

    def test_overlapping_runs_that_reach_one_file_by_two_names(self):
        job = "sort -u in.jsonl second-name > $TMPDIR/$$; cat $TMPDIR/$$ > out/rows.jsonl"
        setup = "mkdir out; : > out/rows.jsonl; ln out/rows.jsonl second-name"
        project = self.pipeline(job, setup=setup, source='key = ["id"]\nbatches = 2')
        self.assert_finds(self.judged_alike(project, "overlap"), "missing")


class Races(Case):
    def test_switches_among_private_files_are_merged_unless_pruning_is_off(self):
        job = f"for n in 1 2 3; do : > $TMPDIR/$$.$n; done; [ -e done ] || {{ {APPEND}; : > done; }}"
        project = self.pipeline(job, records=numbered(1))
        pruned = project.check("concurrent", "--out=../pruned", trials=0)
        plain = project.check("concurrent", "--out=../plain", "--no-prune", trials=0)
        self.assert_finds(pruned, "duplicate")
        self.assertEqual(*(sorted(name for name, _ in result.findings) for result in (pruned, plain)))
        self.assertLess(*(result.report["faults"]["concurrent"]["trials"] for result in (pruned, plain)))

    def test_the_same_second_switches_are_sampled_without_pruning(self):
        job = f"for n in 1 2 3; do : > $TMPDIR/$$.$n; : > shared.$n; done; {MERGE}"
        project = self.pipeline(job, records=numbered(1))

        def second_switches(*options):
            counts = [project.check("concurrent", *options, trials=trials).report["faults"]["concurrent"]["trials"]
                      for trials in (0, 1000)]
            return counts[1] - counts[0]

        pruned = second_switches()
        self.assertGreater(pruned, 0)
        self.assertEqual(second_switches("--no-prune"), pruned)


class OtherDatabases(Case):
    def test_a_database_that_is_no_sink_has_as_few_states_as_one_that_is(self):
        notes = ("sqlite3 -bail ~/own.db 'PRAGMA journal_mode = {}; CREATE TABLE IF NOT EXISTS n (a); DELETE FROM n;"
                 " INSERT INTO n SELECT zeroblob(4000) FROM generate_series(1, 30)' > /dev/null; ")
        for mode in ("DELETE", "WAL"):
            with self.subTest(mode):
                result = self.pipeline(notes.format(mode) + MERGE, records=numbered(1)).check("kill", trials=0)
                self.assert_passes(result)
                self.assertGreater(result.report["faults"]["kill"]["points"], 100)
                self.assertLess(result.report["faults"]["kill"]["trials"], 30, result.output)

    def test_a_mark_in_a_database_that_is_no_sink_is_still_found_to_come_first(self):
        job = ("new=$(sqlite3 own.db 'CREATE TABLE IF NOT EXISTS m (a PRIMARY KEY); INSERT OR IGNORE INTO m VALUES (1);"
               f" SELECT changes()'); [ $new = 0 ] || {{ {MERGE}; }}")
        self.assert_finds(self.pipeline(job, records=numbered(1)).check("kill", trials=0), "missing")


if __name__ == "__main__":
    main()
