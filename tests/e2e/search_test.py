"""Budgets, shards and workers change how long a check takes, and never what it finds."""

import json

from support import APPEND, MERGE, Case, main, numbered

FAULTS = "rerun duplicate kill"
FLAWED = f"[ -e done.$SAMESINK_BATCH ] || {{ {APPEND}; : > done.$SAMESINK_BATCH; }}"
# Only a retry is slow, so the clean run is well within a budget that the search is far beyond.
SLOW_RETRIES = f"[ ! -e step.0 ] || sleep 1; for step in $(seq 0 29); do : >> step.$step; done; cat step.*; {MERGE}"


def coverage(result):
    return {name: [fault[key] for key in ("verdict", "points", "failed", "untried", "exhaustive")]
            for name, fault in result.report["faults"].items()}


class Budget(Case):
    def test_a_spent_budget_says_what_was_left_untried(self):
        result = self.pipeline(SLOW_RETRIES).check("kill", "--budget=5s")
        self.assert_inconclusive(result, "its core was not all tried", "untried")
        self.assertGreater(result.report["faults"]["kill"]["untried"], 0)
        self.assertFalse(result.report["faults"]["kill"]["exhaustive"])

    def test_a_long_check_says_at_its_start_how_to_shorten_it(self):
        project = self.pipeline(f"sleep 0.5; {APPEND}; sort -uo out/rows.jsonl out/rows.jsonl", records=numbered(40))
        with project.start_check("duplicate", trials=3000) as check:
            # On a slow machine, progress lines come before there is any estimate.
            estimate = next(line for line in check.stdout if "about" in line)
            lines = [estimate, check.stdout.readline(), check.stdout.readline()]
            check.terminate()
            check.communicate()
        self.assertRegex(lines[0], r"^This check will take about \d+[mh]")
        self.assertIn("samesink run --fault duplicate --quick", lines[1])
        self.assertRegex(lines[2], r"samesink run --fault duplicate --shard 1/\d+ ")

    def test_require_exhaustive_makes_that_inconclusive(self):
        self.assert_inconclusive(self.pipeline(SLOW_RETRIES).check("kill", "--budget=2s", "--require-exhaustive"),
                                 "--budget")
        self.assert_passes(self.pipeline(MERGE).check("kill", "--budget=5m", "--require-exhaustive"))

    def test_a_budget_too_short_for_one_trial_is_no_pass(self):
        self.assert_inconclusive(self.pipeline(APPEND).check("kill rerun", "--budget=1ms"), "--budget")

    def test_points_that_mostly_never_come_again_are_no_pass(self):
        tally = self.temporary() / "tally"
        tally.touch()
        job = f"echo >> {tally}; {MERGE}; [ $(wc -l < {tally}) -gt 4 ] || touch a b c d e f g h"
        project = self.pipeline(job, more=f'[workspace]\nwritable = ["{tally}"]')
        self.assert_inconclusive(project.check("outage"), "most of its points did not come again")

    def test_runs_counts_every_start_of_the_pipeline(self):
        tally = self.temporary() / "tally"
        tally.touch()
        project = self.pipeline(f"echo >> {tally}; {FLAWED}", more=f'[workspace]\nwritable = ["{tally}"]')
        self.assertEqual(project.check("kill").report["runs"], len(tally.read_text()))


class SameFindings(Case):
    def flawed(self):
        return self.pipeline(FLAWED, records=numbered(3), source="batches = 2")

    def test_at_any_number_of_jobs_and_without_pruning(self):
        expected = self.flawed().check(FAULTS)
        self.assert_exit(expected, 1)
        for jobs, options in [(2, []), (5, []), (3, ["--no-prune"])]:
            result = self.flawed().check(FAULTS, *options, jobs=jobs)
            self.assertEqual((result.findings, coverage(result)), (expected.findings, coverage(expected)))

    def test_when_the_last_checks_findings_are_tried_first(self):
        project = self.flawed()
        first, second = project.check("kill"), project.check("kill")
        self.assert_exit(first, 1)
        self.assertEqual((second.findings, coverage(second)), (first.findings, coverage(first)))

    def test_from_two_checks_at_once_in_one_folder(self):
        project = self.flawed()
        checks = [project.start("run", "--fault=kill", f"--json=../{name}.json") for name in "ab"]
        self.assertEqual([project.finish(check).code for check in checks], [1, 1])
        first, second = (json.loads((project.root / f"{name}.json").read_text())["findings"] for name in "ab")
        self.assertEqual(*([finding["scenario_text"] for finding in findings] for findings in (first, second)))
        self.assertEqual((project.folder / first[0]["scenario"]).read_text(), first[0]["scenario_text"])
        self.assert_nothing_left(project)

    def test_two_checks_take_turns_at_a_fixed_name_under_tmp(self):
        project = self.pipeline(f"exec 9> {self.temporary('/tmp')}/job.lock; flock -n 9; {MERGE}")
        checks = [project.start("run", "--fault=kill") for _ in range(2)]
        for check in checks:
            self.assert_exit(project.finish(check), 0)


class Shards(Case):
    def shards(self, project, faults, count, *options):
        names = [f"../shard-{index}{''.join(options)}.json" for index in range(1, count + 1)]
        for index, name in enumerate(names, 1):
            result = project.check(faults, f"--shard={index}/{count}", f"--out=.samesink/{index}", *options)
            (project.folder / name).write_text(json.dumps(result.report))
        return names

    def merge(self, project, *names):
        return project.samesink("merge", *names, f"--json={project.report}")

    def test_merged_shards_equal_the_whole_check(self):
        for job, code in [(FLAWED, 1), (MERGE, 0)]:
            project = self.pipeline(job, records=numbered(3), source="batches = 2")
            merged = self.merge(project, *self.shards(project, FAULTS, 3))
            whole = project.check(FAULTS)
            self.assert_exit(merged, code)
            self.assertEqual((merged.findings, coverage(merged)), (whole.findings, coverage(whole)))

    def test_a_missing_repeated_or_foreign_shard_is_refused(self):
        project = self.pipeline(MERGE)
        first, second = self.shards(project, "rerun", 2)
        _, foreign = self.shards(project, "rerun", 2, "--seed=2")
        self.assert_exit(self.merge(project, second, first), 0)
        for names in [first], [first, first], [first, foreign]:
            self.assert_exit(self.merge(project, *names), 2, "shard")


if __name__ == "__main__":
    main()
