"""What a run finds in each source mode, seen through what the pipeline writes."""

from support import FILES, MERGE, SQLITE, Case, lines, main, numbered, sql

RECORDS = numbered(3).splitlines(keepends=True)
STEPS = "[[step]]\nbatch = 1\nrecords = [2, 1]\n[[step]]\nbatch = 2\nrecords = [3, 1]\n[[step]]\nrerun = true\n"


def text_of(*positions):
    return "".join(RECORDS[position - 1] for position in positions)


class Modes(Case):
    def printed(self, project, steps=STEPS):
        """What each attempt of the scenario printed."""
        project.write({"trial.toml": steps})
        result = project.replay("trial.toml", "--keep")
        self.assertIn(result.code, (0, 1), result.output)
        return [log.read_bytes().decode("latin-1")
                for log in sorted(project.folder.glob(".samesink/kept/*/trial/attempt-*.log"))]

    def seen_by(self, command, source):
        job = f"{command}; echo ran > out/ran.txt"
        return self.printed(self.pipeline(job, records=numbered(3), source=source + "\nbatches = 2"))

    def test_batch_mode_holds_only_this_step(self):
        self.assertEqual(self.seen_by("cat in.jsonl", ""), [text_of(2, 1), text_of(3, 1), text_of(3, 1)])

    def test_log_mode_holds_everything_in_order_of_arrival(self):
        self.assertEqual(self.seen_by("cat $SAMESINK_INPUT", 'mode = "log"'),
                         [text_of(2, 1), text_of(2, 1, 3, 1), text_of(2, 1, 3, 1)])

    def test_files_mode_gains_a_file_per_batch(self):
        first, second = "batch-0001.jsonl\n", "batch-0002.jsonl\n"
        self.assertEqual(self.seen_by("ls inbox; cat inbox/*", 'mode = "files"\ndir = "inbox"'),
                         [first + text_of(2, 1)] + [first + second + text_of(2, 1, 3, 1)] * 2)

    def test_stdin_mode_feeds_the_rerun_too(self):
        self.assertEqual(self.seen_by("cat", 'mode = "stdin"'), [text_of(2, 1), text_of(3, 1), text_of(3, 1)])

    def test_table_mode_appends_to_a_table_that_is_not_compared(self):
        job = "sqlite3 data.db 'SELECT group_concat(id) FROM inbox; REPLACE INTO t SELECT * FROM inbox'"
        project = self.database(job, "CREATE TABLE inbox (id, n); CREATE TABLE t (id PRIMARY KEY, n);",
                                records=numbered(3), source='mode = "table"\ninto = "db.inbox"\nbatches = 2')
        self.assertEqual(self.printed(project), ["2,1\n", "2,1,3,1\n", "2,1,3,1\n"])
        self.assert_passes(project.check("duplicate"))

    def test_a_csv_file_keeps_its_title_dialect_and_bytes(self):
        top, first, second = b"\xef\xbb\xbfOrders\r\nID ;Name\r\n", b'1;"two\nlines"\r\n', b"2;Jos\xe9\r\n"
        project = self.project({
            "samesink.toml": '[pipeline]\nrun = "cat in.csv; echo ran > out"\n'
                             '[source]\nfile = "in.csv"\nkey = ["id"]\n' + FILES,
            "in.csv": top + first + second})
        self.assertEqual(self.printed(project, "[[step]]\nrecords = [2, 1]"),
                         [(top + second + first).decode("latin-1")])

    def test_each_delivery_is_a_whole_second_newer_than_the_last(self):
        first, second, rerun = map(int, self.seen_by("stat -c %Y - < in.jsonl", ""))
        self.assertGreater(second, first)
        self.assertEqual(rerun, second)

    def test_the_run_id_belongs_to_the_batch_and_attempts_count_from_one(self):
        project = self.pipeline("echo $SAMESINK_BATCH $SAMESINK_ATTEMPT $SAMESINK_RUN_ID $REGION; " + MERGE,
                                records=lines({"day": "mon"}, {"day": "tue"}), source='batch_by = "day"',
                                options='env = { REGION = "north" }')
        steps = '[[step]]\nkill = { before = "rename *", nth = 1 }\n[[step]]\n[[step]]\nbatch = 1\n'
        batches, attempts, ids, regions = zip(*(text.split() for text in self.printed(project, steps)))
        self.assertEqual((batches, attempts), (("mon", "mon", "tue", "mon"), ("1", "2", "1", "1")))
        self.assertEqual([run_id == ids[0] for run_id in ids], [True, True, False, True])
        self.assertEqual(set(regions), {"north"})

    def test_limit_takes_the_first_records(self):
        result = self.pipeline(MERGE, records=numbered(9), source="limit = 4").check("rerun")
        self.assertEqual(result.report["clean_run"], [{"table": "out.rows.jsonl", "rows": 4}])


class SeveralSources(Case):
    def joining(self, statements):
        sources = '[sources.facts]\nfile = "in.jsonl"\nbatches = 2\n[sources.names]\nfile = "names.csv"\nbatches = 2\n'
        return self.database(
            sql(".import --csv --skip 1 names.csv names\nREPLACE INTO facts SELECT * FROM input;\n" + statements),
            "CREATE TABLE names (id INTEGER, name); CREATE TABLE facts (id PRIMARY KEY, n);"
            "CREATE TABLE joined (id PRIMARY KEY, name);",
            source=None, sinks=sources + SQLITE, files={"names.csv": "id,name\n1,ann\n2,bob\n"})

    def test_late_finds_a_join_that_needs_the_dimension_first(self):
        project = self.joining("REPLACE INTO joined SELECT id, name FROM input JOIN names USING (id);")
        finding = self.assert_finds(project.check("late", trials=10), "missing", 2)
        self.assertRegex(finding["scenario_text"], r'records = \{ "facts" = \[\], "names" = \[\d\] \}')

    def test_late_passes_a_join_that_is_made_again(self):
        project = self.joining("REPLACE INTO joined SELECT id, name FROM facts JOIN names USING (id);")
        self.assert_passes(project.check("late", trials=10))
        self.assert_passes(project.play("[[step]]\nrecords = { facts = [1] }\n[[step]]\nrecords = { names = [1] }"))


if __name__ == "__main__":
    main()
