"""A pass is earned, and a failure that was seen is never lost."""

import json
import signal

from support import APPEND, MERGE, Case, main, numbered, wait_until

BUSY_WORK = "for n in $(seq 40); do echo $n >> log; done; cat log; "


class Passes(Case):
    def test_a_fault_with_nothing_to_strike_is_inconclusive(self):
        notes = self.temporary()
        sinks = f'[sinks.out]\ntype = "command"\ndump = "cat {notes}/rows"\nreset = ": > {notes}/rows"\n'
        project = self.pipeline(f"cat in.jsonl > {notes}/rows", sinks=sinks,
                                more=f'[workspace]\nwritable = ["{notes}"]')
        self.assert_inconclusive(project.check("kill"), "no trial was made")

    def test_points_listed_by_a_run_that_fails_are_no_pass(self):
        project = self.pipeline(f"[ $SAMESINK_ATTEMPT != 1 ]; {MERGE}")
        self.assert_inconclusive(project.check("kill"), "could not be listed")

    def test_quick_tries_the_core_and_counts_the_rest(self):
        result = self.pipeline(BUSY_WORK + MERGE, records=numbered(1)).check("kill", "--quick")
        self.assert_passes(result)
        kill = result.report["faults"]["kill"]
        self.assertEqual((kill["exhaustive"], kill["core_untried"]), (False, 0))
        self.assertGreater(kill["untried"], kill["points"])

    def test_quick_finds_a_flaw_that_comes_after_much_else(self):
        job = BUSY_WORK + f"[ -e done ] || {{ {APPEND}; : > done; }}"
        self.assert_finds(self.pipeline(job, records=numbered(1)).check("kill", "--quick"), "duplicate")

    def test_fail_fast_stops_at_one_finding(self):
        result = self.pipeline(APPEND, source="batches = 2").check("", "--fail-fast")
        self.assertEqual((result.code, len(result.findings)), (1, 1), result.output)
        self.assertIn("inconclusive", [fault["verdict"] for fault in result.report["faults"].values()])

    def test_a_finding_is_saved_while_the_search_goes_on_and_survives_an_interruption(self):
        project = self.pipeline(BUSY_WORK + APPEND, records=numbered(30), source="batches = 3")
        process = project.start_check("rerun combined", trials=100000)
        self.addCleanup(process.kill)
        wait_until(lambda: list(project.folder.glob(".samesink/findings/rerun-*.toml")), "a finding is saved")
        process.send_signal(signal.SIGINT)
        result = project.finish(process)
        self.assert_finds(result, "duplicate")
        self.assertTrue(result.report["interrupted"])
        self.assertIn("found rerun", result.output)

    def test_a_hang_up_under_nohup_changes_nothing(self):
        project = self.pipeline(f"sleep 0.2; {MERGE}")
        project.launcher = ["nohup", *project.launcher]
        process = project.start_check("rerun")
        wait_until(lambda: list(project.scratch.iterdir()), "the check has begun")
        process.send_signal(signal.SIGHUP)
        self.assert_passes(project.finish(process))


class Shards(Case):
    def shard(self, project, number):
        report = project.check("kill", f"--shard={number}/2").report
        path = self.temporary() / "shard.json"
        path.write_text(json.dumps(report))
        return str(path)

    def test_shards_of_two_checkouts_merge_unless_a_file_differs(self):
        first = self.pipeline(MERGE)
        one = self.shard(first, 1)
        self.assert_exit(first.samesink("merge", one, self.shard(self.pipeline(MERGE), 2)), 0)
        self.assert_exit(first.samesink("merge", one, self.shard(self.pipeline(MERGE + " # edited"), 2)), 2, "files")

    def test_a_shards_report_in_the_folder_is_no_part_of_the_project(self):
        project = self.pipeline(MERGE)
        for number, name in ((1, "first"), (2, "second")):
            project.samesink("run", "--fault=kill", f"--shard={number}/2", f"--json={name}.json",
                             f"--html={number}.html")
        self.assert_exit(project.samesink("merge", "first.json", "second.json"), 0)


if __name__ == "__main__":
    main()
