"""What cannot be judged is inconclusive; assertions and acceptances move the verdict as the spec says."""

import re

from support import APPEND, MERGE, SAMESINK, SQLITE, Case, main, numbered, sql

STALE_LOCK = f"mkdir lock; {MERGE}; rmdir lock"
UPSERT = sql("REPLACE INTO t SELECT * FROM input;")
KEYED = "CREATE TABLE t (id PRIMARY KEY, n);"


class Inconclusive(Case):
    def stamped(self, value):
        return self.database(sql(f"REPLACE INTO t SELECT id, {value} FROM input;"),
                             "CREATE TABLE t (id PRIMARY KEY, stamp);")

    def test_a_random_value_gets_an_ignore_line_that_works_when_pasted(self):
        project = self.stamped("random()")
        result = project.check("rerun")
        self.assert_inconclusive(result, "two clean runs differ", 'ignore = ["t.stamp"]')
        with open(project.folder / "samesink.toml", "a") as spec:
            spec.write(re.findall(r"ignore = .*", result.output)[0])
        self.assert_passes(project.check("rerun"))

    def test_a_timestamp_in_whole_seconds_is_caught(self):
        self.assert_inconclusive(self.stamped("unixepoch()").check("rerun"), 'ignore = ["t.stamp"]')

    def test_a_difference_only_in_a_generated_column_is_no_finding(self):
        job = sql("REPLACE INTO t (id, n) SELECT * FROM input;")
        schema = "CREATE TABLE t (serial INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, n);"
        self.assert_inconclusive(self.database(job, schema).check("rerun"), 'ignore = ["t.serial"]')

    def test_a_clean_run_that_changes_no_sink(self):
        self.assert_inconclusive(self.pipeline("cat in.jsonl >> elsewhere.jsonl").check("rerun"), "changed no sink")

    def test_a_clean_run_that_never_opens_its_delivery(self):
        for source in ["", 'mode = "log"', 'mode = "files"\ndir = "inbox"']:
            with self.subTest(source=source):
                project = self.pipeline("cp other.jsonl out/", source=source, files={"other.jsonl": numbered(1)})
                self.assert_inconclusive(project.check("duplicate"), "never opened its delivery")

    def test_every_fault_skipped(self):
        result = self.pipeline(MERGE, source=None).check("duplicate lost-ack evict")
        self.assert_inconclusive(result)
        for fault in result.report["faults"].values():
            self.assertEqual(fault["verdict"], "skipped")
            self.assertTrue(fault["reason"])

    def test_a_skipped_fault_beside_a_judged_one_is_a_pass(self):
        self.assert_exit(self.pipeline(MERGE, source=None).check("duplicate rerun"), 0)

    def test_a_failure_that_never_comes_back(self):
        memory = self.temporary()
        job = f"if [ -e ran ] && mkdir {memory}/once; then {APPEND}; else {MERGE}; fi; : > ran"
        project = self.pipeline(job, more=f'[workspace]\nwritable = ["{memory}"]')
        self.assert_inconclusive(project.check("rerun"), "back")

    def test_forbidden_tracing_leaves_only_the_faults_that_need_it_unjudged(self):
        # A process has one tracer at most, so under strace samesink cannot trace its pipeline.
        strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=ptrace", "--output=/dev/null", SAMESINK]
        sound, flawed = self.pipeline(MERGE), self.pipeline(APPEND)
        for project in sound, flawed:
            project.launcher = strace
            project.env["ASAN_OPTIONS"] = "detect_leaks=0"  # LeakSanitizer needs ptrace too.
        result = sound.check("rerun kill")
        self.assert_inconclusive(result, "tracing is forbidden", "SYS_PTRACE")
        self.assertEqual({name: fault["verdict"] for name, fault in result.report["faults"].items()},
                         {"rerun": "pass", "kill": "inconclusive"})
        self.assert_finds(flawed.check("rerun kill"), "duplicate", 1)


class Comparison(Case):
    def test_an_excluded_table_may_differ(self):
        job, schema = UPSERT + sql("INSERT INTO log VALUES ('ran');"), KEYED + "CREATE TABLE log (line);"
        self.assertEqual(self.assert_finds(self.database(job, schema).check("rerun"), "duplicate")["table"], "db.log")
        self.assert_passes(self.database(job, schema, sinks=SQLITE + 'exclude = ["lo*"]').check("rerun"))

    def test_a_query_is_compared_like_a_table(self):
        sinks = SQLITE + 'exclude = ["t"]\nqueries = { total = "SELECT sum(n) FROM t" }'
        result = self.database(sql("INSERT INTO t SELECT * FROM input;"), "CREATE TABLE t (id, n);",
                               sinks=sinks).check("rerun")
        self.assertEqual(self.assert_finds(result, "changed", 1)["table"], "db.total")

    def test_a_command_sink_is_what_its_dump_prints(self):
        sinks = '[sinks.store]\ntype = "command"\ndump = "cat out/rows.jsonl"\n'
        self.assert_finds(self.pipeline(APPEND, sinks=sinks).check("rerun"), "duplicate", 1)
        self.assert_passes(self.pipeline(MERGE, sinks=sinks).check("rerun"))

    def test_names_with_quotes_spaces_and_escapes_stay_data(self):
        table = '"a \'b\'; ""c""\n\x1b[2J"'
        project = self.database(sql(f"INSERT INTO {table} SELECT * FROM input;"), f'CREATE TABLE {table} (id, "n n");')
        result = project.check("rerun")
        self.assertEqual(self.assert_finds(result, "duplicate", 1)["table"], 'db.a \'b\'; "c"\n\x1b[2J')
        self.assertNotIn("\x1b", result.output)


class Assertions(Case):
    def test_one_that_the_clean_run_breaks_is_a_finding_with_no_fault(self):
        check = '[[assert]]\nname = "small"\nsink = "db"\nquery = "SELECT * FROM t WHERE n > %d"'
        finding = self.assert_finds(self.database(UPSERT, KEYED, more=check % 10).check("rerun"), "assertion", 1)
        self.assertEqual((finding["faults"], finding["table"]), ([], "small"))
        self.assert_passes(self.database(UPSERT, KEYED, more=check % 20).check("rerun"))

    def test_a_command_judges_what_no_sink_holds(self):
        check = '[[assert]]\nname = "mailed once"\nrun = "test $(wc -l < mails) = 1"'
        result = self.pipeline(MERGE + "; echo sent >> mails", more=check).check("rerun")
        self.assertEqual(self.assert_finds(result, "assertion", 1)["faults"], ["rerun"])
        self.assert_passes(self.pipeline(MERGE + "; echo sent > mails", more=check).check("rerun"))

    def test_a_query_that_cannot_run_is_an_error(self):
        check = '[[assert]]\nname = "typo"\nquery = "SELECT * FROM nowhere"'
        self.assert_exit(self.database(UPSERT, KEYED, more=check).check("rerun"), 2, "typo", "nowhere")


class Acceptances(Case):
    def accepting(self, job, keys):
        return self.pipeline(job, more=f'[[accept]]\nfault = "kill"\n{keys}\nreason = "See the runbook."')

    def test_an_accepted_finding_is_reported_without_failing(self):
        result = self.accepting(STALE_LOCK, 'symptom = "stuck"').check("kill")
        self.assert_exit(result, 0, "See the runbook.")
        self.assertEqual([finding["symptoms"] for finding in result.report["accepted"]], [["stuck"]])

    def test_another_symptom_still_fails(self):
        result = self.accepting(f"{STALE_LOCK}; {APPEND}", 'symptom = "stuck"').check("kill")
        self.assert_exit(result, 1)
        self.assertNotIn(["stuck"], [finding["symptoms"] for finding in result.report["findings"]])

    def test_the_same_symptom_at_another_effect_still_fails(self):
        result = self.accepting("mkdir first; rmdir first; " + STALE_LOCK, 'effect = "* first"').check("kill")
        self.assertNotIn("first", self.assert_finds(result, "stuck")["scenario_text"])
        self.assertEqual(len(result.report["accepted"]), 1)

    def test_an_entry_that_matches_nothing_gets_a_warning(self):
        result = self.accepting(MERGE, "").check("kill")
        self.assert_exit(result, 0, "warning", "samesink.toml:")
        self.assertEqual([entry["matched"] for entry in result.report["accepts"]], [False])


if __name__ == "__main__":
    main()
